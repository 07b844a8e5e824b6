# Holds a fault for as long as Shakedown is heard on standard input, and for $longest seconds at most. It injects
# only on the word "go", which is sent once the undo is known to be armed.

# The ticks go on after a `sleep` that was killed, or else no time limit would hold.
feed() {
    while sleep 1 > /dev/null; echo tick; do :; done &
    while read -r word; do echo "$word"; done
    echo end
}

end() {
    say "ended $*"
    exit
}

feed | (
    trap '' HUP INT PIPE TERM
    trap 'sweep; [ -z "$began" ] || lift < /dev/null' EXIT
    began= lost= silence=0
    inspect "$(exec /bin/sh -c 'echo $PPID')" || fail "the shell cannot find itself among the processes"
    holder=$pin
    say armed
    while read -r word; do
        case $word in
        go)
            began=$(date +%s)
            inject < /dev/null
            look < /dev/null || fail "it did not take hold: $seen"
            looked=$(date +%s)
            say "holds $seen"
            ;;
        beat) silence=0 ;;
        tick)
            silence=$((silence + 1)) time=$(date +%s)
            [ "$silence" -le "$quiet" ] || end "nothing was heard of Shakedown for $quiet s"
            [ -n "$began" ] || continue
            [ $((time - began)) -lt "$longest" ] || end "its time was up"
            [ -z "$lost" ] && [ $((time - looked)) -ge 2 ] || continue
            look < /dev/null || lost="after $((time - began)) s, $seen"
            looked=$(date +%s)
            ;;
        review) if [ -z "$lost" ] && tally < /dev/null; then say "holds $seen"; else say "lost ${lost:-$seen}"; fi ;;
        leave) began= && exit ;;
        end) exit ;;
        esac
    done
)
