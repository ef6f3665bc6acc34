package trace

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// AtomKind is one of statsd's atoms about what keeps a device awake.
type AtomKind uint8

// The kinds. An alarm and a wakeup are moments, and the others begin and end.
const (
	WakelockAtom AtomKind = iota
	// LongWakelockAtom begins once a wakelock has been held for a minute.
	LongWakelockAtom
	JobAtom
	AlarmAtom
	WakeupAtom
)

// Atom is one report of statsd's.
type Atom struct {
	TS   Nanos
	UID  int32 // or NoUID
	Name StringID
	Kind AtomKind
	Ends bool
}

// Track types of the power events.
const (
	SuspendTrack        = "suspend_resume"
	MinimalSuspendTrack = "suspend_resume_minimal"
	WakeupSourceTrack   = "wakesource_wakelock"
	CPULimitTrack       = "cpu_max_frequency_limit"
	CoolingTrack        = "cooling_device_counter"
)

var (
	wakeupSourceKind = SliceKind(WakeupSourceTrack, GlobalScope)
	cpuLimitKind     = CounterKind(CPULimitTrack, CPUScope, "")
	cpuFloorKind     = CounterKind("cpu_min_frequency_limit", CPUScope, "")
)

// CPUCeiling adds the highest clock rate at which a CPU's cluster may run.
func (b *CounterBuilder) CPUCeiling(ts Nanos, cpu uint16, khz uint32) {
	b.AddTo(ts, cpuLimitKind, int32(cpu), b.Intern(fmt.Sprintf("Cpu %d Max Freq Limit", cpu)), float64(khz))
}

// CPUFloor adds the lowest.
func (b *CounterBuilder) CPUFloor(ts Nanos, cpu uint16, khz uint32) {
	b.AddTo(ts, cpuFloorKind, int32(cpu), b.Intern(fmt.Sprintf("Cpu %d Min Freq Limit", cpu)), float64(khz))
}

// wakeupSource is one of the kernel's wakelocks, which may be taken several times over.
type wakeupSource struct {
	track TrackID
	slice StringID
	held  int
}

// WakeupSource notes that the kernel took or released a wakelock.
func (b *SliceBuilder) WakeupSource(ts Nanos, name StringID, isTaken bool) {
	source, isKnown := b.wakeupSources[name]
	if !isKnown && isTaken {
		const longestTrackName = 31 // as in trace_processor
		trackName := "Wakelock(" + b.Trace.Text(name) + ")"
		trackName = trackName[:min(len(trackName), longestTrackName)]
		source.track, source.slice = b.tracks.New(GlobalScope, 0, Track{Type: wakeupSourceKind.Type, Name: trackName}), name
		if !b.Options.Corrected {
			source.slice = b.Intern(trackName)
		}
	}
	switch {
	case isTaken:
		if source.held++; source.held == 1 {
			b.Add(ts, Unfinished, source.track, source.slice, NoCategory)
		}
	case source.held == 0:
		return
	default:
		if source.held--; source.held == 0 {
			b.End(ts, source.track, NoString, NoCategory)
		}
	}
	lookup.Put(&b.wakeupSources, name, source)
}

var (
	suspendKind        = SliceKind(SuspendTrack, GlobalScope)
	minimalSuspendKind = SliceKind(MinimalSuspendTrack, GlobalScope)
)

// Suspend begins or ends a whole suspend, as the event that leaves out its steps tells it.
func (b *SliceBuilder) Suspend(ts Nanos, begins bool) {
	lanes := b.Lanes(minimalSuspendKind, 0, b.Intern("Suspend/Resume Minimal"))
	if begins {
		b.BeginOnLane(ts, lanes, 0, b.Intern("Suspended"), NoCategory)
	} else {
		b.EndOnLane(ts, lanes, 0)
	}
}

// suspendAttempt is the suspend_enter step that has not ended.
type suspendAttempt struct {
	name       StringID
	isFreezing bool
}

// SuspendStep begins or ends a step of going to sleep or waking, whose name reads ACTION(VALUE).
func (b *SliceBuilder) SuspendStep(ts Nanos, name StringID, begins bool) {
	lanes := b.Lanes(suspendKind, 0, b.Intern("Suspend/Resume Latency"))
	if !begins || b.Options.Corrected { // to a report, a step that starts again has ended
		b.EndOnLane(ts, lanes, int64(name))
	}
	if begins {
		b.BeginOnLane(ts, lanes, int64(name), name, NoCategory)
	}
	switch action, _, _ := strings.Cut(b.Trace.Text(name), "("); {
	case action == "suspend_enter" && begins:
		b.suspend = suspendAttempt{name: name}
	case action == "suspend_enter":
		b.suspend = suspendAttempt{}
	case action == "freeze_processes" && begins:
		b.suspend.isFreezing = b.suspend.name != NoString
	case action == "thaw_processes" && !begins && b.suspend.isFreezing:
		// The freeze failed, and the kernel then never ends suspend_enter.
		b.EndOnLane(ts, lanes, int64(b.suspend.name))
		b.suspend = suspendAttempt{}
	}
}
