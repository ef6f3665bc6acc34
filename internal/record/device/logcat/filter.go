// Package logcat finds an app's ANRs, crashes and freezes in a device's log, and lines that match a pattern.
package logcat

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/until"
)

// ProcessesCommand lists what SetProcesses reads. A log's line has only its writer's pid.
const ProcessesCommand = "ps -A -o PID,UID,NAME"

// longestDetail bounds what is kept of an exception's message.
const longestDetail = 400

// Filter reads a log line by line, and keeps the first awaited event. Its memory does not grow with the log.
type Filter struct {
	// Event is nil until one has come.
	Event *until.Event

	kinds    []until.Kind
	patterns []*regexp.Regexp
	apps     []string
	since    time.Time
	// latest is the time of the last line, from which another logcat goes on.
	latest time.Time
	// names has the live processes of all apps, and any others that were named.
	names map[int32]string
}

// NewFilter awaits what the apps do from a time on the device's clock. With none, it awaits any app's events.
func NewFilter(awaited []until.Condition, apps []string, since time.Time) *Filter {
	since = since.Truncate(time.Millisecond) // as a line's time is
	f := &Filter{apps: apps, since: since, latest: since, names: map[int32]string{}}
	for _, condition := range awaited {
		f.kinds = append(f.kinds, condition.Kind)
		if pattern, err := regexp.Compile(condition.Text); condition.Kind == until.Log && err == nil {
			f.patterns = append(f.patterns, pattern)
		}
	}
	return f
}

// IsNeeded reports whether any of the conditions is found in the log.
func IsNeeded(awaited []until.Condition) bool {
	return slices.ContainsFunc(awaited, func(c until.Condition) bool { return c.Kind != until.Trigger })
}

// Command returns the logcat that prints the lines which Read has not seen, and with follows those to come.
// Only a pattern needs them all. Otherwise the device sends next to nothing.
func (f *Filter) Command(follows bool) string {
	buffers, tags := "-b events", "am_proc_start am_proc_died"
	if f.awaits(until.ANR) {
		tags += " am_anr"
	}
	if f.awaits(until.Crash) || f.awaits(until.Log) {
		buffers, tags = buffers+" -b crash", tags+" am_crash AndroidRuntime libc"
	}
	if f.awaits(until.Freeze) || f.awaits(until.Log) {
		buffers, tags = buffers+" -b main", tags+" Choreographer OpenGLRenderer HWUI"
	}
	// Lines of different buffers may come a little out of order.
	from := f.latest.Add(-time.Second)
	command := fmt.Sprintf("logcat %s -v threadtime -v epoch -T %d.%03d", buffers, from.Unix(), from.Nanosecond()/1e6)
	if !follows {
		command += " -d"
	}
	if f.awaits(until.Log) {
		return command + " -b system"
	}
	return command + " -s " + tags
}

func (f *Filter) awaits(kind until.Kind) bool { return slices.Contains(f.kinds, kind) }

// SetProcesses reads the output of ProcessesCommand.
func (f *Filter) SetProcesses(listing string) {
	for line := range strings.Lines(listing) {
		if columns := strings.Fields(line); len(columns) == 3 {
			f.noteProcess(number(columns[0]), number(columns[1]), columns[2])
		}
	}
}

func (f *Filter) noteProcess(pid, uid int32, name string) {
	if delete(f.names, pid); trace.IsAppUID(uid) || len(f.apps) > 0 && f.isOurs(name) {
		f.names[pid] = name
	}
}

func (f *Filter) isOurs(process string) bool {
	return process != "" && (len(f.apps) == 0 || slices.ContainsFunc(f.apps, func(app string) bool {
		return android.IsAppProcessName(process, app) || process == android.ProgramName(app)
	}))
}

// line is one of the log's, as -v threadtime -v epoch prints it.
type line struct {
	at           time.Time
	pid          int32
	tag, message string
}

var lineFormat = regexp.MustCompile(`^\s*(\d+\.\d+)\s+(\d+)\s+\d+ [VDIWEFA] (.*?)\s*: (.*)`)

// Read takes in a line, and reports whether it was one of the log's. A line may be read twice.
func (f *Filter) Read(text string) bool {
	parts := lineFormat.FindStringSubmatch(strings.TrimRight(text, "\r\n"))
	if parts == nil {
		return false
	}
	l := line{ParseTime(parts[1]), number(parts[2]), parts[3], parts[4]}
	if l.at.Before(f.since) {
		return true
	}
	f.latest = l.at
	switch known := f.Event; {
	case known == nil:
		if f.Event = f.eventOf(l); f.Event != nil {
			f.Event.At, f.Event.Detail = l.at.UTC(), shortened(f.Event.Detail)
		}
	case known.Detail == "" && l.tag == "AndroidRuntime" && l.pid == known.PID && !l.at.Before(known.At) && !isCrashHeading(l.message):
		known.Detail = shortened(l.message) // the exception follows the process's name
	}
	f.followProcesses(l)
	return true
}

func (f *Filter) followProcesses(l line) {
	switch fields := f.eventFields(l); {
	case l.tag == "am_proc_start" && len(fields) > 3: // [user,pid,uid,process,…]
		f.noteProcess(number(fields[1]), number(fields[2]), fields[3])
	case l.tag == "am_proc_died" && len(fields) > 2 && f.names[number(fields[1])] == fields[2]: // [user,pid,process,…]
		delete(f.names, number(fields[1]))
	}
}

// eventFields splits a line of the event log, whose last part may have commas of its own. An app cannot write one.
func (f *Filter) eventFields(l line) []string {
	const most = 5
	if !strings.HasPrefix(l.message, "[") || f.names[l.pid] != "" && f.names[l.pid] != "system_server" {
		return nil
	}
	return strings.SplitN(strings.TrimSuffix(l.message[1:], "]"), ",", most)
}

var freezeLine = regexp.MustCompile(`^(Skipped \d+ frames!|Davey! duration=\d+ms)`)

func (f *Filter) eventOf(l line) *until.Event {
	writer := f.names[l.pid]
	failure := dump.InEvent(l.tag, l.message, l.pid)
	e := until.Event{Process: writer, PID: l.pid}
	switch {
	case failure != nil && f.eventFields(l) != nil:
		e = until.Event{Kind: until.Crash, PID: cmp.Or(failure.PID, f.pidOf(failure.Process)), Process: failure.Process,
			Detail: failure.Reason}
		if failure.Kind == dump.ANR {
			e.Kind = until.ANR
		}
	case l.tag == "AndroidRuntime" && strings.HasPrefix(l.message, "Process: "):
		e.Kind = until.Crash
		e.Process, _, _ = strings.Cut(strings.TrimPrefix(l.message, "Process: "), ",")
	case l.tag == "libc" && strings.HasPrefix(l.message, "Fatal signal "):
		e.Kind = until.Crash
		e.Detail, _, _ = strings.Cut(strings.TrimPrefix(l.message, "Fatal "), ",")
	case freezeLine.MatchString(l.message):
		e.Kind, e.Detail = until.Freeze, freezeLine.FindString(l.message)
	}
	if f.awaits(e.Kind) && f.isOurs(e.Process) {
		return &e
	}
	// The system's lines count too: the pattern says what they must be about.
	isAnotherApps := writer != "" && !f.isOurs(writer) || e.Kind != "" && e.Process != "" && !f.isOurs(e.Process)
	text := l.tag + ": " + l.message
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) || pattern.MatchString(l.message) }
	if !isAnotherApps && slices.ContainsFunc(f.patterns, matches) {
		return &until.Event{Kind: until.Log, Process: writer, PID: l.pid, Detail: text}
	}
	return nil
}

func isCrashHeading(message string) bool {
	return strings.HasPrefix(message, "FATAL EXCEPTION") || strings.HasPrefix(message, "Process: ")
}

func (f *Filter) pidOf(process string) (found int32) {
	for _, pid := range slices.Sorted(maps.Keys(f.names)) {
		if f.names[pid] == process {
			found = cmp.Or(found, pid)
		}
	}
	return found
}

func shortened(text string) string { return fmt.Sprintf("%.*s", longestDetail, text) }

func number(text string) int32 {
	value, _ := strconv.ParseInt(text, 10, 32) // 0 is no process's
	return int32(value)
}

// ParseTime reads seconds since 1970 with a fraction, as the log and $EPOCHREALTIME give them. It is zero for other text.
func ParseTime(text string) time.Time {
	elapsed, err := time.ParseDuration(strings.TrimSpace(text) + "s")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, 0).Add(elapsed)
}
