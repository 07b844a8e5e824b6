# For faults of the network. Arguments: the interface, which may be empty.
interface=$1
shift

may_change_network() {
    need_linux
    while read -r key bits _; do
        [ "$key" != CapEff: ] || [ $((0x$bits >> 12 & 1)) = 1 ] || fail "this needs root: try target.sudo = true"
    done < /proc/self/status
    known=$(while IFS=': ' read -r name _; do case $name in *\|* | face) ;; *) printf ' %s' "$name" ;; esac; done < /proc/net/dev)
    case "$known  " in *" $interface "*) ;; *) fail "there is no interface $interface, only$known" ;; esac
}

tally() {
    look || return 1
    [ "$packets" -gt 0 ] || { seen="no packet was struck: check the port, the interface and the peer" && false; }
}
