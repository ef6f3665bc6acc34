# The functions that every capture's shell starts with. They use only builtins, because a new
# process would show in the trace.
#
# $T is the trace. The state files are $B with these extensions:
#   json      the record
#   config    what perfetto is given
#   owner     the shell of the process in charge; empty once that has let go
#   launch    the shell that started perfetto, which makes a repeated start harmless
#   out       perfetto's exit code, the uptime and the time at its start, then its output
#   pid       perfetto, written last
#   clones    the suffixes after $T of the snapshots that were asked for
#   stop      made by whoever signals perfetto; a second signal would kill it and the trace
#   armed     deleted instead, where the disk is too full for that
# A process is stored as "PID BOOT/START-TIME", so that a reused pid is not mistaken for it.
boot=
read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id
identify() {
	who=
	read -r stat 2>/dev/null </proc/$1/stat || return
	set -- ${stat##*\) }
	[ "$1" != Z ] && who=$boot/${20}
}
store() {
	identify $1
	echo "$1 ${who:-$boot/ended}" >$2
}
alive() {
	read -r pid was 2>/dev/null <$1 && identify $pid && [ "$who" = "$was" ]
}
# Prints the state, whether the device has rebooted, whether perfetto was signalled, and its age.
status() {
	state=gone rebooted=no signalled=no began=0 was=$boot/
	[ -e $B.json ] && state=prepared
	if [ -s $B.pid ]; then
		state=finished
		alive $B.pid && state=recording
	elif [ -e $B.launch ]; then
		state=starting
		[ -s $B.launch ] && ! alive $B.launch && [ ! -s $B.pid ] && state=finished
	fi
	[ -e $B.armed ] && [ ! -e $B.stop ] || signalled=yes
	[ "${was%/*}" = "$boot" ] || rebooted=yes
	read -r code began since 2>/dev/null <$B.out
	read -r now idle </proc/uptime
	echo "$state $rebooted $signalled ${began:-0} ${now:-0}"
}
