# Says which instances there are. With the argument "programs", it says instead what each one runs.
wish=$1

check() {
    listed=$(instances) || exit 1
    printf '%s\n' "$listed" | while read -r root rest; do
        pid=${root%%:*}
        if [ -z "$root" ]; then
            continue
        elif [ -z "$wish" ]; then
            say "$root $rest"
        elif [ -r "/proc/$pid/exe" ]; then
            path=$(readlink "/proc/$pid/exe") && sum=$(cksum < "/proc/$pid/exe") || continue
            say "${path% (deleted)} (checksum ${sum%% *})"
        else
            path=$(ps -o comm= -p "$pid") && say "$path"
        fi
    done
    return 0
}
