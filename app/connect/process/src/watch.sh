# Kills its process group when its input ends. If it is paused with the group, the kernel wakes it, after a SIGHUP.
program=
trap '' HUP INT QUIT TERM TSTP TTIN TTOU
exec >&-
while read -r line; do program=$line; done
[ -z "$program" ] || kill -s KILL -- "-$program"
kill -s KILL 0
