package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/verdict"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// MaxRows bounds a report's lists, so that its size does not depend on the trace's.
const MaxRows = 50

// scopeNeeds are the tables from which the app is chosen and the evidence is decided.
const scopeNeeds = trace.SliceTable | trace.StateTable

// Scope is what a topic analyses: a view of the trace, and the processes that the report is about.
// It is safe for concurrent use.
type Scope struct {
	View
	// App is nil when the report covers the whole device.
	App *App
	// Processes are the app's, or without an app all but the idle task's.
	Processes []trace.ProcessID
	// Mapping may be nil.
	Mapping      *r8.Mapping
	GCThreshold  units.Duration
	IgnoredLeaks []string
	IsShort      bool
	Evidence     evidence.Evidence
	Paths        *path.Paths
	Diagnoser    *finding.Diagnoser
	// Sections, Budgets and Answers are for the topics that answer the user's own questions.
	Sections []string
	Budgets  []metric.Budget
	Answers  []Answer
	// Lanes and Itemizers are the topics', for a page. They are set once all topics have ended.
	Lanes     []LaneMaker
	Itemizers []Itemizer

	// asked is the window as the user gave it, and openSlice names a --during that outlasts the trace.
	asked       trace.Span
	openSlice   string
	windowFault error
	// isRingWindow says that the window is not the user's, but that of a capture which waited for an event.
	isRingWindow bool
	verdict      verdict.Verdict
	info         TraceInfo
	covered      []bool
}

func newScope(t *trace.Trace, o Options) *Scope {
	s := &Scope{
		View:    View{Trace: t, Events: android.EventsOf(t), Window: t.Span},
		Mapping: o.Mapping, GCThreshold: units.Duration(cmp.Or(o.GCThreshold, DefaultGCThreshold)),
		IgnoredLeaks: o.IgnoredLeaks, IsShort: o.IsShort, Sections: o.Sections, Budgets: o.Budgets, Answers: o.answers,
		covered: make([]bool, len(t.Processes)),
		info: TraceInfo{
			Path: o.Path, Format: t.Format, UUID: t.UUID, Start: t.Span.Start, Dur: units.Duration(t.Span.Dur()),
			Fingerprint: t.Device.Fingerprint, SDK: t.Device.SDK, Simulated: t.Simulated,
		},
	}
	s.Paths = path.Of(t, s.Events, o.Mapping)
	if t.Excerpt != nil {
		s.info.Dur = units.Duration(max(t.Span.End, t.Contents.Span.End) - t.Span.Start)
	}
	if o.Judged != nil {
		s.verdict = *o.Judged
	} else {
		s.verdict = judge.Trace(t, judge.Request{Apps: o.Apps})
	}
	s.chooseApp(o.Apps)
	s.windowFault = s.narrow(o.Window)
	subject := evidence.Subject{Processes: s.Processes}
	if s.App != nil {
		subject.Apps = s.App.Names
	}
	if s.Narrowed {
		subject.Window = &s.Window
	}
	s.Evidence = evidence.Of(t, s.Events, subject)
	s.Diagnoser = &finding.Diagnoser{
		Trace: t, Paths: s.Paths, Length: s.Length(), At: s.At, HowToSample: s.Evidence.HowToRecord(evidence.CPUSamples),
		ProcessName: func(id trace.ProcessID) string { return s.ProcessRef(id).Process },
		Of:          func(id trace.ProcessID) string { return s.Of(s.ProcessRef(id)) },
		Draws:       func(id trace.ProcessID) bool { return id != trace.NoProcess && s.Events.Draws(id) },
		IsInFront: func(id trace.ProcessID) bool {
			return s.App != nil || t.Format == trace.JSONFormat || s.Events.IsInFront(id)
		},
	}
	return s
}

// Outermost lists the slices of a thread that touch the window, and that no other encloses.
func (s *Scope) Outermost(thread trace.ThreadID) []trace.SliceID {
	var ids []trace.SliceID
	var covered trace.Nanos
	for id, slice := range s.Trace.Slices.Each(s.ThreadSlices(thread)) {
		if slice.TS >= covered && slice.Dur != 0 && !s.LostItsEnd(id) {
			ids, covered = append(ids, id), s.Trace.SliceSpan(id).End
		}
	}
	return ids
}

// LegOf follows the part of a slice that is in the window. One that is no thread's is followed back from
// the thread that ended it. The leg is empty if the trace does not show which that was.
func (s *Scope) LegOf(id trace.SliceID) path.Leg {
	if thread := s.Trace.SliceThread(id); thread != trace.NoThread {
		return path.Leg{Thread: thread, Span: s.PartOf(id), Within: id}
	}
	if process := s.Trace.SliceProcess(id); process != trace.NoProcess {
		if ender := android.RunningAt(s.Trace, process, s.Trace.LivedSpan(id).End); ender != trace.NoThread {
			return path.Due(ender, s.PartOf(id))
		}
	}
	return path.Leg{}
}

// Launches lists the app's launches, or without an app all. One belongs, whole, to the window in which it
// begins: the metrics describe the first, which must not be the tail of one that the window is meant to skip.
func (s *Scope) Launches() []android.Startup {
	return Within(s.View, s.allLaunches(), func(startup android.Startup) trace.Nanos { return startup.Span.Start })
}

func (s *Scope) allLaunches() []android.Startup {
	return slices.DeleteFunc(slices.Clone(s.Events.Startups()), func(startup android.Startup) bool {
		return s.App != nil && !slices.Contains(s.App.Names, startup.Package) && !s.Covers(startup.Process)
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
	ref := ProcessRef{Pid: int(process.PID), Process: process.Name, User: int(max(0, process.UserID()))}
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
	return ThreadRef{Pid: process.Pid, Process: process.Process, User: process.User, Tid: int(thread.TID), Thread: thread.Name}
}

// BinderServer returns the thread that served a call, or only the process that it was sent to.
func (s *Scope) BinderServer(x android.Transaction) ThreadRef {
	if x.ServerThread != trace.NoThread && s.Trace.Threads[x.ServerThread].Process != trace.NoProcess {
		return s.ThreadRef(x.ServerThread)
	}
	process := s.ProcessRef(s.Events.ProcessByPID(x.ToPID, s.Trace.Slices.Start(x.Client)))
	return ThreadRef{Pid: int(x.ToPID), Process: process.Process}
}

// SliceName returns a slice's name for display, with Java names restored.
func (s *Scope) SliceName(id trace.SliceID) string { return s.Mapping.SliceName(s.Trace.SliceName(id)) }

// At gives a trace time for a sentence: "1.234 s".
func (s *Scope) At(ts int64) string { return s.info.At(ts) }

// Moment gives a trace time for a flag, to the microsecond: "1.234567s".
func (s *Scope) Moment(ts int64) string {
	return strconv.FormatFloat(float64((ts-s.info.Start)/1e3)/1e6, 'f', -1, 64) + "s"
}

// IsUIThread reports whether a thread is a main thread that a user could be waiting for. Across a
// whole device that is so only in processes that draw, since a daemon's main thread may idle in a slice.
func (s *Scope) IsUIThread(id trace.ThreadID) bool {
	return s.Trace.IsMainThread(id) && (s.App != nil || s.Trace.Format == trace.JSONFormat ||
		s.Events.Draws(s.Trace.Threads[id].Process))
}

// RoleOf says why a user may be waiting for one of the covered threads, or is NoRole.
func (s *Scope) RoleOf(id trace.ThreadID) android.Role {
	if role := s.Events.RoleOf(id); s.CoversThread(id) && (role != android.MainRole || s.IsUIThread(id)) {
		return role
	}
	return android.NoRole
}

// Of names a process in a sentence, as " of com.example:sync", unless it is the one app's own. It
// says whose copy that is if it is not the device's first user's, or if several ran.
func (s *Scope) Of(process ProcessRef) string {
	name := cmp.Or(process.Process, process.ProcessLabel())
	switch {
	case process.User != 0 || process.Pid != 0 && len(s.App.Users()) > 1:
		return fmt.Sprintf(" of %s (user %d)", name, process.User)
	case process.Pid == 0 || s.App.isNamed(process.Process) || s.Trace.Format.IsOneApp() && process.Process == "":
		return ""
	}
	return " of " + name
}
