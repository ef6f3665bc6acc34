# The functions that every capture's shell starts with. They arrive whole with its command, where it reads a
# script byte by byte. Up to status they use only builtins, because a new process would show in the trace.
#
# $T is the trace. The state files are $B with these extensions:
#   json      the record
#   owner     the shell of the process in charge; empty once that has let go
#   launch    the shell that started perfetto, which makes a repeated start harmless
#   out       perfetto's exit code, the uptime and the time at its start, then its output
#   clones    the suffixes after $T of the snapshots that were asked for
#   released  the capture no longer needs its system properties
#   saved     its traces are on a host, and are being removed
# A session that lives as long as `perfetto --background` adds:
#   adbd      the parent of launch, whose end takes along all that it started
#   pid       perfetto, written last
#   stop      made by whoever signals perfetto; a second signal would kill it and the trace
#   armed     deleted instead, where the disk is too full for that
# One that traced keeps by itself, after `perfetto --detach`, adds:
#   held      not empty while traced may have the session
#   config    what perfetto was given; the stop empties it, so that a full disk has room for the next two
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
# Sets $traces to the capture's own trace, the snapshots of triggers in order, and snapshots that were asked
# for but not saved. The shell may not be able to list perfetto's folder, so there is no glob.
find_traces() {
	traces=$T n=0
	while [ -e $T.$n ] || [ -e $T.$((n+1)) ]; do traces="$traces $T.$n" n=$((n+1)); done
	[ -e $B.clones ] && while read -r f; do traces="$traces $T.$f"; done <$B.clones
}
# Starts the session once, however often it runs. Its arguments are detach or background, and perfetto's command.
launch() {
	set -C; [ -e $B.json ] && store $$ $B.launch 2>/dev/null; first=$?; set +C
	[ $first = 0 ] && "$@"
	status
	read -r code rest 2>/dev/null <$B.out; echo "code $code"
	[ -e $T ]
}
# Gives $config to perfetto. SELinux bars that from the files in /data/local/tmp, so pipes carry its input and output.
run() {
	since=$EPOCHREALTIME
	read -r now idle </proc/uptime
	out=$(print -n "$config" | "$@" -c - -o $T 2>&1)
	code=$?
	echo "$code $now $since
$out" >$B.out
}
# Leaves a perfetto running, and finds its pid. Android 9 does not print it.
background() {
	identify $PPID && store $PPID $B.adbd
	echo >$B.armed
	run "$@"
	pid=
	while read -r line; do case $line in ''|*[!0-9]*) ;; *) pid=$line;; esac; done <$B.out
	[ -z "$pid" ] && [ $code = 0 ] && for p in $(pidof perfetto); do grep -q $T /proc/$p/cmdline && pid=$p; done
	store ${pid:-0} $B.pid
}
# Notes that traced may have the session before it does, so that none is ever forgotten.
# A rejected perfetto may exit with 0: it depends on which of two answers it reads first (v56).
detach() {
	echo traced >$B.held || return
	print -n "$config" 2>/dev/null >$B.config
	run "$@"
	case "$code $out" in *'Service error'*|*'Trace written'*|[!0]*) true >$B.held;; esac
}
