# Ends a fault from outside. Its holder goes first, so that nothing is injected afterwards or undone twice at once.

has_no_holder() {
    need_snapshot
    [ -z "$(holders)" ]
}

need_snapshot
for pid in $(holders); do
    # The one shell that lifts the fault ignores this, and hears its input end.
    { kill -s CONT "$pid" && kill -s TERM "$pid"; } 2> /dev/null || ! inspect "$pid" ||
        fail "process $pid holds the fault and is another user's: undo it as that user, or as root"
done
within 70 has_no_holder || sweep || fail "the processes that hold the fault cannot be killed:$swept"
lift
