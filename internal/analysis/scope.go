package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// MaxRows bounds a report's lists, so that its size does not depend on the trace's.
const MaxRows = 50

// scopeNeeds are the tables from which the app is chosen.
const scopeNeeds = trace.SliceTable

// Scope is what a topic analyses: a view of the trace, and the processes that the report is about.
// It is safe for concurrent use.
type Scope struct {
	View
	// App is nil when the report covers the whole device.
	App *App
	// Processes are the app's, or without an app all but the idle task's.
	Processes []trace.ProcessID
	// Mapping may be nil.
	Mapping     *r8.Mapping
	GCThreshold units.Duration

	info    TraceInfo
	covered []bool
}

func newScope(t *trace.Trace, o Options) *Scope {
	s := &Scope{
		View: newView(t, o.Window), Mapping: o.Mapping, GCThreshold: units.Duration(cmp.Or(o.GCThreshold, DefaultGCThreshold)),
		covered: make([]bool, len(t.Processes)),
		info: TraceInfo{
			Path: o.Path, UUID: t.UUID, Start: t.Span.Start, Dur: units.Duration(t.Span.Dur()),
			Fingerprint: t.Device.Fingerprint, SDK: t.Device.SDK, Simulated: t.Simulated,
		},
	}
	s.chooseApp(o.Apps)
	return s
}

// Launches lists the app's launches, or without an app all.
func (s *Scope) Launches() []android.Startup {
	return slices.DeleteFunc(slices.Clone(s.Events.Startups()), func(startup android.Startup) bool {
		own := s.App == nil || slices.Contains(s.App.Names, startup.Package) || s.Covers(startup.Process)
		return !own || !s.Holds(startup.Span.Start)
	})
}

// Covers reports whether the report is about a process. It may be given NoProcess.
func (s *Scope) Covers(process trace.ProcessID) bool {
	if process == trace.NoProcess {
		return s.App == nil
	}
	return s.covered[process]
}

// CoversThread reports whether the report is about a thread's process. It may be given NoThread.
func (s *Scope) CoversThread(thread trace.ThreadID) bool {
	return thread > trace.IdleThread && s.Covers(s.Trace.Threads[thread].Process)
}

// ProcessRef names a process. It may be given NoProcess.
func (s *Scope) ProcessRef(id trace.ProcessID) ProcessRef {
	if id == trace.NoProcess {
		return ProcessRef{}
	}
	process := &s.Trace.Processes[id]
	ref := ProcessRef{int(process.PID), process.Name}
	if ref.Process == "" && process.MainThread != trace.NoThread {
		ref.Process = s.Trace.Threads[process.MainThread].Name
	}
	// The kernel may have kept only a part of the app's name.
	if s.covered[id] && s.App != nil && (process.Cmdline == "" || process.UID == trace.NoUID) {
		if i := slices.IndexFunc(s.App.Names, func(app string) bool { return strings.Contains(app, ref.Process) }); i >= 0 {
			ref.Process = s.App.Names[i]
		}
	}
	return ref
}

// ThreadRef names a thread.
func (s *Scope) ThreadRef(id trace.ThreadID) ThreadRef {
	thread := &s.Trace.Threads[id]
	process := s.ProcessRef(thread.Process)
	return ThreadRef{process.Pid, process.Process, int(thread.TID), thread.Name}
}

// SliceName returns a slice's name for display, with Java names restored.
func (s *Scope) SliceName(id trace.SliceID) string { return s.Mapping.SliceName(s.Trace.SliceName(id)) }

// At gives a trace time for a sentence: "1.234 s".
func (s *Scope) At(ts int64) string { return s.info.At(ts) }

// IsUIThread reports whether a thread is a main thread that a user could be waiting for. Across a
// whole device that is so only in processes that draw, since a daemon's main thread may idle in a slice.
func (s *Scope) IsUIThread(id trace.ThreadID) bool {
	return s.Trace.IsMainThread(id) && (s.App != nil || s.Events.Draws(s.Trace.Threads[id].Process))
}

// Recorded reports whether the covered processes would have left the slices of an atrace category,
// so that finding none means there were none.
func (s *Scope) Recorded(category string) bool {
	return slices.Contains(s.Trace.Setup.AtraceCategories, category) && slices.ContainsFunc(s.Processes, func(id trace.ProcessID) bool {
		return slices.ContainsFunc(s.Trace.Processes[id].Threads, func(thread trace.ThreadID) bool {
			return s.Trace.Threads[thread].Track != trace.NoTrack
		})
	})
}

// Of names a process in a sentence, as " of com.example:sync", unless it is the one app's own.
func (s *Scope) Of(process ProcessRef) string {
	if process.Pid == 0 || s.App.isNamed(process.Process) {
		return ""
	}
	return " of " + cmp.Or(process.Process, process.ProcessLabel())
}
