package trace

import (
	"strconv"
	"strings"
)

// Marker is a line of atrace's text, such as "B|1234|inflate".
type Marker struct {
	// Letter is the first field, or 0 for text that means nothing.
	Letter byte
	// ByDriver says that a kernel driver emitted it. Otherwise the thread wrote it to trace_marker.
	ByDriver bool
	PID      int32
	Name     StringID
	// Track is set for the letters G, H and N, and Value is a counter's value or a slice's cookie.
	Track StringID
	Value int64
}

var (
	asyncKind         = SliceKind(AsyncTrack, ProcessScope)
	namedAsyncKind    = SliceKind("atrace_async_slice_for_track", ProcessScope)
	killKind          = SliceKind("android_lmk", ProcessScope)
	deviceStateKind   = SliceKind("android_device_state", GlobalScope)
	atraceCounterKind = CounterKind(AtraceCounter, ProcessScope, "")
	batteryStatsKind  = CounterKind("battery_stats", GlobalScope, "")
)

// MarkerBuilder turns atrace's markers into slices and counters.
type MarkerBuilder struct{ all *Builder }

// AddPlain is Add for the usual marker: a known thread's own B or E. It reports false for any other, and then does nothing.
func (mb MarkerBuilder) AddPlain(ts Nanos, t *Task, letter byte, pid int32, name StringID) bool {
	b := mb.all
	switch {
	case t.inWrite || t.track == NoTrack || t.pid != pid && pid != 0 || t.process == NoProcess || !b.Wants(SliceTable):
		return false
	case letter == 'E':
		b.Slices.End(ts, t.track, NoString, NoCategory)
	case letter == 'B' && name != NoString && !b.Trace.strings.isKill(name):
		b.Slices.Add(ts, Unfinished, t.track, name, NoCategory)
	default:
		return false
	}
	return true
}

// Add applies a marker that a thread emitted.
func (mb MarkerBuilder) Add(ts Nanos, t *Task, m Marker) {
	b := mb.all
	if t.inWrite && !m.ByDriver {
		b.Syscalls.cutWriteShort(ts, t)
	}
	switch m.Letter {
	case 'B', 'E', 'I':
	case 'C':
		mb.counter(ts, t, m)
		return
	default:
		mb.async(ts, m)
		return
	}
	if m.PID != 0 && (t.pid != m.PID || t.process == NoProcess) {
		t = b.Tasks.ThreadIn(t.tid, m.PID)
	}
	switch m.Letter {
	case 'B':
		if m.Name == NoString && !m.ByDriver {
			m.Name = b.names.emptySlice
		}
		b.Slices.AddOnThread(ts, Unfinished, t, m.Name, NoCategory)
		if b.Trace.strings.isKill(m.Name) {
			mb.lmkdKill(ts, b.Trace.Text(m.Name))
		}
	case 'E':
		b.Slices.EndOnThread(ts, t, NoString, NoCategory)
	case 'I':
		b.Slices.AddOnThread(ts, 0, t, m.Name, NoCategory)
	}
}

func (mb MarkerBuilder) async(ts Nanos, m Marker) {
	b := mb.all
	if m.Letter == 0 {
		return
	}
	if m.Letter == 'N' && b.Trace.Text(m.Track) == "DeviceStateChanged" {
		b.Slices.Add(ts, 0, b.Tracks.Get(deviceStateKind, 0, m.Track), m.Name, NoCategory)
		return
	}
	process, cookie := int32(b.Tasks.Process(m.PID)), m.Value
	switch m.Letter {
	case 'S':
		// Wake locks, for one, begin many times and end once.
		lanes := b.Slices.Lanes(asyncKind, process, m.Name)
		if _, isOpen := lanes.byCookie[cookie]; !isOpen {
			b.Args.Values(b.Slices.BeginOnLane(ts, lanes, cookie, m.Name, NoCategory), Value{Key: "cookie", Number: cookie})
		}
	case 'F':
		b.Slices.EndOnLane(ts, b.Slices.Lanes(asyncKind, process, m.Name), cookie)
	case 'G':
		lanes := b.Slices.Lanes(namedAsyncKind, process, m.Track)
		b.Args.Values(b.Slices.BeginOnLane(ts, lanes, cookie, m.Name, NoCategory), Value{Key: "cookie", Number: cookie})
	case 'H':
		b.Slices.EndOnLane(ts, b.Slices.Lanes(namedAsyncKind, process, m.Track), cookie)
	case 'N':
		b.Slices.Add(ts, 0, b.Tracks.Get(namedAsyncKind, process, m.Track), m.Name, NoCategory)
	}
}

// IsLastingCounter reports whether a marker's counter tells of something long after it was written.
func IsLastingCounter(name string) bool {
	return name == screenState || strings.HasPrefix(name, batteryStats) || strings.Contains(name, "ErrorId")
}

// These counters of Android's own are loaded even without BulkCounters.
const (
	VsyncCounter        = "VSYNC-app"
	DisplayVsyncCounter = "VSYNC-sf"
	HeapCounter         = "Heap size (KB)" // ART's
	ErrorCounter        = "ErrorId:"       // the start of an ANR's
)

const screenState, batteryStats = "ScreenState", "battery_stats."

const legacyKill = "kill_one_process"

// IsBulkCounter reports whether a marker's counter does nothing without BulkCounters.
func IsBulkCounter[Text string | []byte](name Text) bool {
	switch string(name) {
	case VsyncCounter, DisplayVsyncCounter, HeapCounter, legacyKill:
		return false
	}
	return !IsLastingCounter(string(name))
}

func (mb MarkerBuilder) counter(ts Nanos, writer *Task, m Marker) {
	b := mb.all
	name := b.Trace.Text(m.Name)
	switch {
	case name == screenState:
		b.Counters.AddTo(ts, ScreenStateKind, 0, m.Name, float64(m.Value))
		return
	case strings.HasPrefix(name, batteryStats):
		b.Counters.AddTo(ts, batteryStatsKind, 0, m.Name, float64(m.Value))
		return
	case name == legacyKill && int32(m.Value) != 0: // lmkd's older form: the value is the victim's pid
		victim := int32(m.Value)
		mb.addKill(LowMemoryKill{TS: ts, PID: victim, Process: b.Tasks.Process(victim)})
	}
	track := b.Tracks.Get(atraceCounterKind, int32(b.Tasks.Process(m.PID)), m.Name)
	if b.Wants(BulkCounters) || !IsBulkCounter(name) {
		b.Counters.Add(ts, track, float64(m.Value)).Writer = writer.ID
	}
}

// lmkdKill reads a slice named "lmk,<pid>,<reason>,<oom score>,…".
func (mb MarkerBuilder) lmkdKill(ts Nanos, name string) {
	b := mb.all
	parts := strings.Split(name, ",")
	if len(parts) < 4 {
		return
	}
	pid, pidErr := strconv.ParseInt(parts[1], 10, 32)
	score, scoreErr := strconv.ParseInt(parts[3], 10, 32)
	if pidErr != nil || scoreErr != nil {
		return
	}
	victim := b.Tasks.Process(int32(pid))
	b.Counters.AddTo(ts, OOMScoreKind, int32(victim), b.names.oomScore, float64(score))
	mb.addKill(LowMemoryKill{TS: ts, PID: int32(pid), Process: victim, Reason: killReason(parts[2]), OOMScore: int32(score), HasDetails: true})
}

// killReason names the number that lmkd gives as its reason.
func killReason(number string) string {
	reasons := []string{
		"pressure after a kill", "not responding", "low swap and thrashing", "low memory and swap",
		"low memory and thrashing", "direct reclaim and thrashing", "low memory and swap use",
		"low file cache after thrashing", "low memory", "direct reclaim stuck",
	}
	if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(reasons) {
		return reasons[i]
	}
	return "reason " + number
}

func (mb MarkerBuilder) addKill(kill LowMemoryKill) {
	b := mb.all
	b.Slices.Add(kill.TS, 0, b.Tracks.Get(killKind, int32(kill.Process), b.Intern("LMK")), b.Intern("mem.lmk"), NoCategory)
	b.Trace.Kills = append(b.Trace.Kills, kill)
}

// KernelKill records a victim of the kernel's own low-memory killer, which left Linux in 4.12.
func (b *Builder) KernelKill(ts Nanos, pid int32) {
	kill := LowMemoryKill{TS: ts, PID: pid, Process: NoProcess}
	if victim := b.Tasks.Live(pid); victim != nil {
		kill.Process = victim.process
	}
	b.Trace.Kills = append(b.Trace.Kills, kill)
}
