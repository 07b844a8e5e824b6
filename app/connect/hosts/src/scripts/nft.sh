# Drops packets, by a table of our own. Arguments: what the table holds.
rules="table inet shakedown_$id { $1 }"

is_there() {
    tables=$(nft list tables) || fail "the rules cannot be read back: this needs root"
    case $tables in *"shakedown_$id"*) ;; *) false ;; esac
}

check() {
    may_change_network
    need nft
    printf '%s\n' "$rules" | nft --check -f -
}

inject() { printf '%s\n' "$rules" | nft -f - || exit 1; }

look() {
    seen="the rules were gone"
    shown=$(nft list table inet "shakedown_$id" 2> /dev/null) || return 1
    case $shown in *drop*) ;; *) return 1 ;; esac
    set -- ${shown#*packets }
    packets=$1 seen="dropped $1 packets"
}

lift() {
    ! is_there || nft delete table inet "shakedown_$id"
    ! is_there || fail "the table shakedown_$id is still there"
}
