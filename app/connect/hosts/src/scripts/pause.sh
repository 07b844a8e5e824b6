# Freezes processes.

is_paused() { is_alive "$1" && case $state in T*) ;; *) false ;; esac; }

is_still() { is_paused "$1" || is_dead "$1"; }

goes_on() { ! is_paused "$1"; }

check() {
    may_signal
    each goes_on $pins || fail "process ${one%%:*} is paused already"
}

inject() {
    are_there
    send STOP $pins
    within 20 each is_still $pins
}

look() {
    seen=
    each is_paused $struck && each is_still $pins && return
    if is_dead "$one"; then seen="process ${one%%:*} was gone"; else seen="process ${one%%:*} was running"; fi
    return 1
}

lift() {
    send CONT $pins
    within 3 each goes_on $pins || fail "process ${one%%:*} is still paused: resume it as its user, or as root"
}
