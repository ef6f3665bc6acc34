package analysis

import (
	"cmp"
	"sync"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/trace"
)

// scope is what the topics share: the trace, the processes that the report is about, and events
// that several of them need, each found once. It is safe for concurrent use.
type scope struct {
	t           *trace.Trace
	info        TraceInfo
	mapping     *r8.Mapping
	gcThreshold Duration

	// app is nil when the report covers the whole device.
	app *App
	// processes are the app's, or without an app all but the idle task's.
	processes []trace.ProcessID
	covered   []bool

	// These hold the events of all processes.
	frames   func() []android.Frame
	startups func() []android.Startup
	locks    func() *android.Locks
}

func newScope(t *trace.Trace, o Options) *scope {
	s := &scope{
		t: t,
		info: TraceInfo{
			Path: o.Path, UUID: t.UUID, Start: t.Span.Start, Dur: Duration(t.Span.Dur()),
			Fingerprint: t.Device.Fingerprint, SDK: t.Device.SDK, Simulated: t.Simulated,
		},
		mapping:     o.Mapping,
		gcThreshold: Duration(cmp.Or(o.GCThreshold, DefaultGCThreshold)),
		covered:     make([]bool, len(t.Processes)),
		frames:      sync.OnceValue(func() []android.Frame { return android.Frames(t) }),
		locks:       sync.OnceValue(func() *android.Locks { return android.FindLocks(t) }),
	}
	s.startups = sync.OnceValue(func() []android.Startup { return android.Startups(t, s.frames()) })
	s.chooseApp(o.Apps)
	return s
}

// covers reports whether the report is about a process. It may be given NoProcess.
func (s *scope) covers(process trace.ProcessID) bool {
	if process == trace.NoProcess {
		return s.app == nil
	}
	return s.covered[process]
}

// coversThread reports whether the report is about a thread's process. It may be given NoThread.
func (s *scope) coversThread(thread trace.ThreadID) bool {
	return thread > trace.IdleThread && s.covers(s.t.Threads[thread].Process)
}

func (s *scope) processRef(id trace.ProcessID) ProcessRef {
	if id == trace.NoProcess {
		return ProcessRef{}
	}
	process := &s.t.Processes[id]
	ref := ProcessRef{int(process.PID), process.Name}
	if ref.Process == "" && process.MainThread != trace.NoThread {
		ref.Process = s.t.Threads[process.MainThread].Name
	}
	return ref
}

func (s *scope) threadRef(id trace.ThreadID) ThreadRef {
	thread := &s.t.Threads[id]
	process := s.processRef(thread.Process)
	return ThreadRef{process.Pid, process.Process, int(thread.TID), thread.Name}
}

// sliceName returns a slice's name for display, with Java names restored.
func (s *scope) sliceName(id trace.SliceID) string { return s.mapping.SliceName(s.t.SliceName(id)) }

// at gives a trace time for a sentence: "1.234 s".
func (s *scope) at(ts int64) string { return s.info.At(ts) }
