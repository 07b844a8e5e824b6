# Keeps a disk busy by writing one file of 4 MiB again and again. Arguments: a folder, and the percent of the time.
disk=$1 wanted=$2
own=$disk/.shakedown-$id

# Says which file system it is.
check() {
    need_linux
    [ -d "$disk" ] || fail "there is no folder $disk: correct the service's disk"
    [ -w "$disk" ] || fail "$disk cannot be written to: try target.sudo = true"
    set -- $(stat -f -c '%a %S %T' -- "$disk")
    case $3 in tmpfs | ramfs) fail "$disk is in memory: name a folder on a disk" ;; esac
    [ $(($1 * $2 / 1048576)) -ge 64 ] || fail "$disk has less than 64 MiB free"
    say "$(stat -L -c %d -- "$disk")"
}

churn() {
    busy=0 written=0
    while is_alive "$holder"; do
        clock
        if [ $((busy * 100)) -gt $(((now - since) * wanted)) ]; then
            sleep 0.05
            continue
        fi
        start=$now
        dd if=/dev/zero "of=$own/load" bs=1M count=4 conv=notrunc,fsync || break
        clock
        busy=$((busy + now - start)) written=$((written + 4))
        # The numbers only grow, so the file is never empty for its reader.
        echo "$written $busy" 1<> "$own/count"
    done
    rm -rf -- "$own"
}

has_written() { [ -s "$own/count" ] || is_dead "$worker"; }

inject() {
    mkdir -m 700 -- "$own" || exit 1
    clock
    since=$now
    churn > /dev/null 2>&1 &
    inspect $! || fail "$disk cannot be written to"
    worker=$pin
    within 60 has_written
}

look() {
    seen="nothing was being written: the disk may be full"
    is_alive "$worker" && { read -r written busy < "$own/count"; } 2> /dev/null || return 1
    clock
    level=$((busy * 100 / (now - since + 1)))
    seen="wrote $written MiB in $level% of the time"
}

lift() {
    rm -rf -- "$own"
    [ ! -e "$own" ] && [ -x "$disk" -o ! -e "$disk" ] || fail "$own cannot be removed"
}
