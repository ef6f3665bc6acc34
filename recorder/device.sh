# The functions that every capture's shell starts with. They use only builtins, because a new
# process would show in the trace.
#
# $T is the trace. The state files are $B with these extensions:
#   json      the record
#   config    what perfetto is given
#   owner     the shell of the process in charge; empty once that has let go
#   launch    the shell that started perfetto, which makes a repeated start harmless
#   adbd      that shell's parent, whose end takes along all that it started
#   out       perfetto's exit code, the uptime and the time at its start, then its output
#   clones    the suffixes after $T of the snapshots that were asked for
#   released  the capture no longer needs its system properties
#   saved     its traces are on a host, and are being removed
# A session that lives as long as `perfetto --background` adds:
#   pid       perfetto, written last
#   stop      made by whoever signals perfetto; a second signal would kill it and the trace
#   armed     deleted instead, where the disk is too full for that
# One that traced keeps by itself, after `perfetto --detach`, adds:
#   held      not empty while traced may have the session
#   stop      the shell that is stopping it
#   end       the exit code of the perfetto that stopped it, and whether the last flush failed
# A process is stored as "PID BOOT/START-TIME", so that a reused pid is not mistaken for it.
# link.ProcessFunctions comes first, and gives $boot and identify.
store() {
	identify $1
	echo "$1 ${who:-$boot/ended}" >$2
}
alive() {
	read -r pid was 2>/dev/null <$1 && identify $pid && [ "$who" = "$was" ]
}
background_status() {
	if [ -s $B.pid ]; then
		state=finished
		alive $B.pid && state=recording
	elif [ -e $B.launch ]; then
		state=starting
		[ -s $B.launch ] && ! alive $B.launch && [ ! -s $B.pid ] && state=finished
	fi
	[ -e $B.armed ] && [ ! -e $B.stop ] || signalled=yes
}
detached_status() {
	state=finished
	[ -s $B.held ] && state=recording
	alive $B.launch && [ ! -e $B.out ] && state=starting
	[ "${was%/*}" = "$boot" ] || state=finished
	[ $state = recording ] && [ -e $B.stop ] && state=stopping
	read -r code flush 2>/dev/null <$B.end && [ $code = 0 ] && signalled=yes
}
# Prints the state; whether the device has rebooted, we ended the session, adbd has restarted and the
# last flush failed; and the uptime at the start and now.
status() {
	state=gone rebooted=no signalled=no restarted=no flush=no began=0 was=$boot/
	[ -e $B.json ] && state=prepared
	if [ -e $B.held ]; then detached_status; else background_status; fi
	[ "${was%/*}" = "$boot" ] || rebooted=yes
	[ -s $B.adbd ] && ! alive $B.adbd && restarted=yes
	read -r code began since 2>/dev/null <$B.out
	read -r now idle </proc/uptime
	echo "$state $rebooted $signalled $restarted ${flush:-no} ${began:-0} ${now:-0}"
}
