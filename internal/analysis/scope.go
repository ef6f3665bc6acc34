package analysis

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/trace"
)

// maxRows bounds a report's lists, so that its size does not depend on the trace's.
const maxRows = 50

const noApp = "the report is about no app in the trace; name one with --app"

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
	frames               func() []android.Frame
	startups             func() []android.Startup
	locks                func() *android.Locks
	collections          func() []android.Collection
	collectionsByProcess func() map[trace.ProcessID][]*android.Collection
	// drawing marks the processes that drew a frame, and byPID lists the lives of each pid in order.
	drawing func() []bool
	byPID   func() map[int32][]trace.ProcessID

	marksInterrupts func() bool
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
	s.collections = sync.OnceValue(func() []android.Collection { return android.Collections(t) })
	s.collectionsByProcess = sync.OnceValue(func() map[trace.ProcessID][]*android.Collection {
		groups, all := map[trace.ProcessID][]*android.Collection{}, s.collections()
		for i := range all {
			groups[all[i].Process] = append(groups[all[i].Process], &all[i])
		}
		return groups
	})
	s.drawing = sync.OnceValue(func() []bool {
		drawing := make([]bool, len(t.Processes))
		for _, frame := range s.frames() {
			drawing[frame.Process] = true
		}
		return drawing
	})
	s.byPID = sync.OnceValue(func() map[int32][]trace.ProcessID {
		lives := map[int32][]trace.ProcessID{}
		for id, process := range t.Processes {
			lives[process.PID] = append(lives[process.PID], trace.ProcessID(id))
		}
		return lives
	})
	s.marksInterrupts = sync.OnceValue(func() bool { return marksInterrupts(t) })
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
	// The kernel may have kept only a part of the app's name.
	if s.covered[id] && s.app != nil && (process.Cmdline == "" || process.UID == trace.NoUID) {
		if i := slices.IndexFunc(s.app.Names, func(app string) bool { return strings.Contains(app, ref.Process) }); i >= 0 {
			ref.Process = s.app.Names[i]
		}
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

// isUIThread reports whether a thread is a main thread that a user could be waiting for. Across a
// whole device that is so only in processes that draw, since a daemon's main thread may idle in a slice.
func (s *scope) isUIThread(id trace.ThreadID) bool {
	return s.t.IsMainThread(id) && (s.app != nil || s.drawing()[s.t.Threads[id].Process])
}

// processByPID returns the process that had a pid at a time, or NoProcess.
func (s *scope) processByPID(pid int32, ts int64) trace.ProcessID {
	found := trace.NoProcess
	for _, id := range s.byPID()[pid] {
		if pid != 0 && (found == trace.NoProcess || s.t.Processes[id].Start <= ts) {
			found = id
		}
	}
	return found
}

// recorded reports whether the covered processes would have left the slices of an atrace category,
// so that finding none means there were none.
func (s *scope) recorded(category string) bool {
	return slices.Contains(s.t.Setup.AtraceCategories, category) && slices.ContainsFunc(s.processes, func(id trace.ProcessID) bool {
		return slices.ContainsFunc(s.t.Processes[id].Threads, func(thread trace.ThreadID) bool { return s.t.Threads[thread].Track != trace.NoTrack })
	})
}

// of names a process in a sentence, as " of com.example:sync", unless it is the one app's own.
func (s *scope) of(process ProcessRef) string {
	if process.Pid == 0 || s.app != nil && len(s.app.Names) == 1 && s.app.Names[0] == process.Process {
		return ""
	}
	return " of " + cmp.Or(process.Process, process.ProcessLabel())
}
