# Takes processor time. Arguments: the hundredths of a core.
wanted=$1

check() {
    need_linux
    cores=$(nproc)
    [ "$wanted" -le $((cores * 100)) ] || fail "there are only $cores cores: lower the strength"
}

# Spins whenever it has had less than its share, in hundredths, of the time so far.
burn() {
    clock
    start=$now
    while is_alive "$holder" && inspect self; do
        clock
        if [ $((ticks * 100)) -gt $(((now - start) * $1)) ]; then
            sleep 0.05
        else
            turns=0
            while [ $((turns += 1)) -lt 2000 ]; do :; done
        fi
    done
}

inject() {
    clock
    since=$now left=$wanted workers=
    while [ "$left" -gt 0 ]; do
        burn $((left < 100 ? left : 100)) > /dev/null 2>&1 &
        inspect $! || fail "a process that takes the time did not start"
        workers="$workers $pin" left=$((left - 100))
    done
}

look() {
    used=0
    for one in $workers; do
        is_alive "$one" || { seen="a process that took the time was gone" && return 1; }
        used=$((used + ticks))
    done
    clock
    level=$((used * 100 / (now - since + 1)))
    seen="took $level% of a core, of the $wanted% asked for"
}

tally() { look && { [ $((level * 2)) -ge "$wanted" ] || { seen="it only $seen" && false; }; }; }

lift() { :; }
