package tracegen

import "strconv"

// Jank is the frame timeline's set of reasons for a late frame.
type Jank int64

// Some of the jank types.
const (
	JankNone           Jank = 1
	JankSurfaceFlinger Jank = 16
	JankApp            Jank = 64
	JankBufferStuffing Jank = 128
	JankDropped        Jank = 1024
)

// Frame is one frame of the frame timeline.
type Frame struct {
	PID int
	// Token is the id in the names of the app's doFrame and DrawFrames slices.
	Token int64
	// DisplayToken is SurfaceFlinger's frame; by default Token+1.
	DisplayToken int64
	Layer        string
	// The frame began at Start, took Dur and was given Budget. A zero Budget writes no expected frame.
	Start, Dur, Budget int64
	// Delay is how long after its expected start the frame began.
	Delay int64
	Jank  Jank // by default JankNone
}

// Frame writes an app's expected and actual frame.
func (t *Trace) Frame(f Frame) {
	if f.DisplayToken == 0 {
		f.DisplayToken = f.Token + 1
	}
	ids := func() Msg {
		return make(Msg, 0, 128).Int(1, t.nextID()).Int(2, f.Token).Int(3, f.DisplayToken).Int(4, int64(f.PID)).Str(5, f.Layer)
	}
	if f.Budget > 0 {
		t.timelineSlice(f.Start-f.Delay, f.Budget, Msg{}.Sub(3, ids()))
	}
	t.timelineSlice(f.Start, f.Dur, Msg{}.Sub(4, ids().Int(6, f.presentType()).Bool(7, f.Jank&JankApp == 0).
		Bool(8, false).Int(9, int64(max(f.Jank, JankNone))).Int(10, 1).Bool(11, true)))
}

// DisplayFrame writes SurfaceFlinger's expected and actual frame.
func (t *Trace) DisplayFrame(f Frame) {
	ids := func() Msg { return make(Msg, 0, 64).Int(1, t.nextID()).Int(2, f.Token).Int(3, int64(f.PID)) }
	if f.Budget > 0 {
		t.timelineSlice(f.Start-f.Delay, f.Budget, Msg{}.Sub(1, ids()))
	}
	t.timelineSlice(f.Start, f.Dur, Msg{}.Sub(2, ids().Int(4, f.presentType()).Bool(5, f.Jank <= JankNone).
		Bool(6, false).Int(7, int64(max(f.Jank, JankNone))).Int(8, 1)))
}

func (f Frame) presentType() int64 {
	const onTime, late, dropped = 1, 2, 4
	switch {
	case f.Jank&JankDropped != 0:
		return dropped
	case f.Jank > JankNone:
		return late
	}
	return onTime
}

// timelineSlice writes a start, whose cookie is the latest id, and its end.
func (t *Trace) timelineSlice(ts, dur int64, start Msg) {
	t.Packet(ts, 76, start)
	t.Packet(ts+dur, 76, Msg{}.Sub(5, Msg{}.Int(1, t.lastID)))
}

// Launch writes what this thread of system_server marks for an app's startup on an API level.
// kind is cold, warm or hot; below 33 a reader tells it from the app's own slices.
func (th *Thread) Launch(ts, dur int64, sdk int, app, kind string) {
	id := int(th.trace.nextID())
	if sdk >= 29 {
		th.Slice(ts, Us, "MetricsLogger:launchObserverNotifyIntentStarted")
		th.Slice(ts+dur, Us, "MetricsLogger:launchObserverNotifyActivityLaunchFinished")
	}
	th.AsyncSlice(ts+2*Us, dur-2*Us, "launching: "+app)
	if sdk >= 33 {
		name := "launchingActivity#" + strconv.Itoa(id)
		th.AsyncSlice(ts, dur, name)
		th.Instant(ts+dur+2*Us, name+":completed-"+kind+":"+app)
	}
}

// LogID is one of logcat's buffers.
type LogID int64

// Some of logcat's buffers.
const (
	LogMain   LogID = 0
	LogEvents LogID = 2
	LogSystem LogID = 3
	LogCrash  LogID = 4
)

// Priority is a log line's priority.
type Priority int64

// The log priorities.
const (
	Verbose Priority = 2 + iota
	Debug
	Info
	Warn
	Error
	Fatal
)

// Log writes a log line of this thread.
func (th *Thread) Log(ts int64, buffer LogID, priority Priority, tag, message string) {
	t := th.trace
	t.needClocks(ts)
	t.Packet(ts, 39, Msg{}.Sub(1, Msg{}.Int(1, int64(buffer)).Int(2, int64(th.PID)).Int(3, int64(th.TID)).
		Int(5, ts+t.RealtimeOffset).Str(6, tag).Int(7, int64(priority)).Str(8, message)))
}
