# Takes memory, as the buffer of a `dd` whose output nobody reads. Arguments: the MiB.
wanted=$1

check() {
    need_linux
    while read -r key size _; do
        [ "$key" != MemAvailable: ] || free=$((size / 1024 * 9 / 10))
    done < /proc/meminfo
    [ "$wanted" -le "${free:-0}" ] || fail "only ${free:-0} MiB can be spared: lower the strength"
}

has_started() {
    need_snapshot
    for pid in $(matching "dd if=/dev/zero bs=${wanted}M count=1 iflag=fullblock"); do
        case " $(kin down "${holder%%:*}") " in *" $pid "*) inspect "$pid" && hog=$pin && return ;; esac
    done
    return 1
}

is_settled() { look || is_dead "$hog"; }

inject() {
    check
    # If memory runs out, the kernel is to kill this and not the service.
    (
        echo 1000 > /proc/self/oom_score_adj
        exec dd if=/dev/zero "bs=${wanted}M" count=1 iflag=fullblock
    ) 2> /dev/null | while is_alive "$holder"; do sleep 1; done > /dev/null 2>&1 &
    peak=0
    within 10 has_started || fail "the process that takes the memory ended at once: lower the strength"
    within 60 is_settled
}

look() {
    if ! is_alive "$hog" || ! size=$(ps -o rss= -p "${hog%%:*}"); then
        seen="the process that held $peak of $wanted MiB was gone: the kernel may have run out of memory"
        return 1
    fi
    level=$(($size / 1024))
    level=$((level < wanted ? level : wanted))
    peak=$((level > peak ? level : peak))
    seen="held $level of $wanted MiB"
    [ $((level * 10)) -ge $((wanted * 9)) ] || { seen="it only $seen" && false; }
}

lift() { :; }
