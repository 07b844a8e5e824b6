# Finds a service's processes. Arguments: the key that names them, and its value.
by=$1 what=$2
shift 2

by_name() {
    ps -A -o pid= -o comm= | while read -r pid name; do
        case $name in
        "$what" | /*/"$what") echo "$pid" ;;
        # Linux keeps 15 letters of a name.
        ???????????????)
            case $what in "$name"*) case $(ps -o args= -p "$pid") in *"$what"*) echo "$pid" ;; esac ;; esac
            ;;
        esac
    done
}

by_pid_file() {
    [ -e "$what" ] || return 0
    [ -r "$what" ] || fail "$what cannot be read: try target.sudo = true"
    read -r pid _ < "$what"
    case $pid in '' | *[!0-9]*) return 0 ;; esac
    # A process that is younger than the file has only inherited the id.
    age=$(ps -o etimes= -p "$pid" 2> /dev/null) && [ $(($(date +%s) - $age - 5)) -gt "$(date -r "$what" +%s)" ] ||
        echo "$pid"
}

by_unit() {
    need systemctl
    systemctl show --property MainPID --value -- "$what"
}

by_id() { echo "$what"; }

# A line for each instance: the pins of a process, and then of its descendants.
instances() {
    found=" $(ids=$(by_$by) && echo $ids) " || exit 1
    need_snapshot
    ours=$(matching '*shakedown-own-*')
    ours=" 0 1 $(kin up $ours) $(kin down $ours) "
    roots=" "
    for pid in $found; do
        case $ours in
        *" $pid "*) [ "$by" = name ] || [ "$pid" = 0 ] || fail "Shakedown itself, or its connection, needs process $pid" ;;
        *) ! inspect "$pid" || roots="$roots$pid " ;;
        esac
    done
    for root in $roots; do
        for above in $(kin up "$root"); do
            case $roots in *" $above "*) [ "$above" = "$root" ] || continue 2 ;; esac
        done
        for pid in $(kin down "$root"); do ! inspect "$pid" || printf '%s ' "$pin"; done
        echo
    done
}
