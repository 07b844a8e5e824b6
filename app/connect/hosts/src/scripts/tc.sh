# Shapes what an interface sends. Our root passes all traffic but what the filters send to class 1.
# Arguments: the handle of the root; the qdisc of class 1; and the filters, a line each.
handle=$1 qdisc=$2 filters=$3

show() { shown=$(tc "$@" qdisc show dev "$interface") || fail "the qdiscs of $interface cannot be read"; }

is_there() {
    show
    case $shown in *"qdisc htb $handle: root"*) ;; *) false ;; esac
}

# The kernel's own qdiscs have the handle 0, and those for incoming packets are not in the way.
is_free() {
    show
    printf '%s\n' "$shown" | while read -r _ kind other _; do
        case $other in '' | 0: | ffff:) ;; *) fail "$interface has someone else's qdisc, $kind $other, which stays" ;; esac
    done
}

check() {
    may_change_network
    need tc
    is_free || exit 1
    # A network namespace of its own is the one place to try a qdisc without touching anything.
    ! unshare -n true 2> /dev/null || unshare -n tc qdisc add dev lo root $qdisc ||
        fail "the kernel lacks ${qdisc%% *}: install its module, or use the built-in proxy"
}

inject() {
    is_free || exit 1
    tc qdisc add dev "$interface" root handle "$handle:" htb &&
        tc class add dev "$interface" parent "$handle:" classid "$handle:1" htb rate 100gbit quantum 60000 &&
        tc qdisc add dev "$interface" parent "$handle:1" $qdisc &&
        printf '%s\n' "$filters" | while read -r filter; do
            tc filter add dev "$interface" parent "$handle:" $filter || exit 1
        done || exit 1
}

look() {
    seen="the qdisc was gone"
    show -s
    case $shown in *"qdisc htb $handle: root"*" parent $handle:1 "*) ;; *) return 1 ;; esac
    shown=${shown#*" parent $handle:1 "}
    set -- ${shown#*Sent }
    packets=$3 seen="struck $3 packets"
}

lift() {
    # An interface takes its qdiscs along when it goes.
    case $(cat /proc/net/dev) in *"$interface:"*) ;; *) return 0 ;; esac
    ! is_there || tc qdisc del dev "$interface" root handle "$handle:"
    ! is_there || fail "the qdisc $handle: is still on $interface: removing it needs root"
}
