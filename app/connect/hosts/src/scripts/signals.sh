# For faults by signal. Arguments: the pins of the instances, and those of their descendants.
struck=$1 pins="$1 $2"
shift 2

may_signal() {
    for one in $pins; do
        is_dead "$one" || kill -0 "${one%%:*}" 2> /dev/null ||
            fail "process ${one%%:*} is another user's: try target.sudo = true"
    done
}

are_there() { each is_alive $struck || fail "a process has ended since it was chosen"; }
