# Says which port the connection came in on. With an argument, it says the host's addresses too.
wish=$1

check() {
    need_linux
    [ -z "$SSH_CONNECTION" ] || say "${SSH_CONNECTION##* }"
    [ -n "$wish" ] || return 0
    need ip
    listed=$(ip -o address show scope global) || exit 1
    printf '%s\n' "$listed" | while read -r _ _ _ address _; do say "${address%/*}"; done
}
