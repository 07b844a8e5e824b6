# Ends processes, and brings the service back. Arguments: KILL or TERM; how many instances there were; the seconds
# that they may take to come back; and the command that starts them: its folder, its program, and all of it as a line
# with each word quoted.
signal=$1 before=$2 patience=$3 folder=$4 program=$5 start=$6

is_back() {
    listed=$(instances) || exit 1
    [ -n "$listed" ] && [ $(printf '%s\n' "$listed" | wc -l) -ge "$before" ]
}

check() {
    may_signal
    [ -z "$start" ] || (cd "$folder" && need "$program") || exit 1
}

inject() {
    are_there
    if [ "$signal" = TERM ]; then
        if [ "$by" = unit ]; then systemctl stop -- "$what" || exit 1; else send TERM $struck; fi
        within 10 each is_dead $pins
    fi
    send KILL $pins
    within 20 each is_dead $pins
}

look() {
    seen=
    each is_dead $pins || { seen="process ${one%%:*} was still there" && false; }
}

tally() { look && { ! is_back || seen="something else brought it back"; }; }

lift() {
    is_back && return
    if [ -n "$start" ]; then
        # It may stay in the foreground, and must outlive this shell and any terminal that sudo has made.
        (
            trap - EXIT INT PIPE TERM
            trap '' HUP
            { cd "$folder" && eval "exec $start"; } > /dev/null 2>&1 &
        )
    elif [ "$by" = unit ]; then
        systemctl start -- "$what" || exit 1
    fi
    within "$patience" is_back || fail "it is not back after $patience s: start it by hand"
}
