# Runs the user's undo command if Shakedown cannot. Arguments: the command, as a line with each word quoted.
line=$1

check() { :; }

inject() { :; }

look() { :; }

# Only the holder runs it, and only once the command that injects has been killed along with Shakedown.
lift() {
    [ -n "$holder" ] || return 0
    sleep 1
    (
        trap - EXIT HUP INT PIPE TERM
        eval "exec $line"
    ) > /dev/null 2>&1
}
