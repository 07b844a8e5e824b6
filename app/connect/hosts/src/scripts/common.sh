# What every script starts with. The first argument is the id of its fault.
#
# A fault's script defines `check`, which touches nothing; `inject`; `look`, which sets $seen and fails unless the
# fault holds; and `lift`, which is safe to repeat and fails unless the fault is seen to be gone.
set -f
unset COLUMNS
PATH=${PATH:+$PATH:}/usr/sbin:/usr/bin:/sbin:/bin
id=$1 holder= seen= boot=
shift
[ ! -d /proc/self ] || { read -r boot < /proc/sys/kernel/random/boot_id; } 2> /dev/null

# The prefix tells our lines from whatever a login prints.
say() { printf 'shakedown: %s\n' "$*"; }

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

need() { command -v "$1" > /dev/null || fail "$1 is not installed"; }

need_linux() { [ -r /proc/meminfo ] || fail "this fault needs Linux"; }

# The last look, which may cost more and judge the whole time.
tally() { look; }

# within SECONDS COMMAND...: tries the command until it succeeds.
within() {
    limit=$(($(date +%s) + $1))
    shift
    until "$@"; do
        [ "$(date +%s)" -le "$limit" ] || return 1
        sleep 0.1
    done
}

# Sets $state and $pin of a live process, and on Linux its processor time in $ticks. A pin is the id with the time
# of start, which no later process shares.
inspect() {
    if [ -d /proc/self ]; then
        stat=
        { while IFS= read -r part; do stat=$stat$part; done < "/proc/$1/stat"; } 2> /dev/null
        [ -n "$stat" ] || return 1
        set -- ${stat##*) } && state=$1 ticks=$((${12} + ${13})) pin=${stat%% *}:${20}-${boot%%-*}
    else
        set -- "$1" $(LC_ALL=C TZ=UTC ps -o state= -o lstart= -p "$1")
        [ $# -gt 5 ] || return 1
        state=$2 pin=$1:$4-$5-$6-$7
    fi
    case $state in Z* | X*) return 1 ;; esac
}

is_alive() { inspect "${1%%:*}" && [ "$pin" = "$1" ]; }

is_dead() { ! is_alive "$1"; }

# each TEST PIN...
each() {
    test=$1
    shift
    for one; do "$test" "$one" || return 1; done
}

# send SIGNAL PIN...: to those that are still there. Whether it worked is for the caller to read back.
send() {
    name=$1
    shift
    for one; do ! is_alive "$one" || kill -s "$name" "${one%%:*}" 2> /dev/null; done
    return 0
}

# The shell splits the table itself, since `read` would make a system call for each letter.
snapshot() {
    table=$(ps -A -o pid= -o ppid= -o args=) && links=$(each_row link)
}

need_snapshot() { snapshot || fail "ps cannot list the processes: install procps"; }

link() { printf '%s:%s ' "$1" "$2"; }

# Calls a function with the words of each row of the snapshot.
each_row() (
    IFS='
'
    for row in $table; do
        unset IFS
        "$1" $row
    done
)

# The ids in the snapshot whose command line fits a pattern.
matching() {
    pattern=$1
    each_row fits
}

fits() {
    pid=$1
    shift 2
    case $* in $pattern) printf '%s ' "$pid" ;; esac
}

# kin down|up ID...: these ids, and those of all their descendants or ancestors in the snapshot.
kin() {
    way=$1 earlier=
    shift
    all=" $* "
    while [ "$all" != "$earlier" ]; do
        earlier=$all
        for pair in $links; do
            if [ "$way" = down ]; then from=${pair#*:} to=${pair%:*}; else from=${pair%:*} to=${pair#*:}; fi
            case $all in *" $to "*) ;; *" $from "*) all="$all$to " ;; esac
        done
    done
    echo $all
}

# The shell that holds this fault, and its subshells.
holders() { matching "/bin/sh -s shakedown-own-$id"; }

# Kills whatever the holder has started, and the holder too unless it is the one that asks.
sweep() {
    snapshot || return 1
    swept=
    for pid in $(kin down $(holders)); do
        [ "$pid" = $$ ] || [ "$pid" = "${holder%%:*}" ] || ! inspect "$pid" || swept="$swept $pin"
    done
    send KILL $swept
    within 20 each is_dead $swept
}

# On Linux: sets $now to the hundredths of a second since the boot.
clock() {
    read -r now _ < /proc/uptime
    now=$((${now%.*} * 100 + 1${now#*.} - 100))
}
