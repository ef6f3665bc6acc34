package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Lifecycle is what befell the app's processes during the trace.
type Lifecycle struct {
	// Events are in time order.
	Events []LifeEvent `json:"events"`
}

// LifeEventKind says what befell a process.
type LifeEventKind string

// The kinds of event.
const (
	Started   LifeEventKind = "started"
	Restarted LifeEventKind = "restarted" // started after an earlier process of its name ended
	Died      LifeEventKind = "died"
	Crashed   LifeEventKind = "crashed"
	ANR       LifeEventKind = "anr"
)

// LifeEvent is one thing that befell a process.
type LifeEvent struct {
	Kind LifeEventKind `json:"kind"`
	ProcessRef
	Ts int64 `json:"ts_ns"`
	// Detail is the exception, the signal, or the system's reason, where the trace gives one.
	Detail string `json:"detail,omitempty"`
}

// sameIncident is how far apart the reports of one crash or ANR may lie. Dumping stacks is slow.
const sameIncident = 20 * Second

func lifecycleMetrics() []MetricInfo {
	return []MetricInfo{
		{"lifecycle.death_count", LowerIsBetter, "the app's processes that ended, other than to make way for a cold start"},
		{"lifecycle.crash_count", LowerIsBetter, "its crashes"},
		{"lifecycle.anr_count", LowerIsBetter, "the times that the system declared it not responding"},
	}
}

func analyzeLifecycle(s *scope, out *section) *Lifecycle {
	events := s.failures()
	if s.app != nil {
		events = append(events, s.birthsAndDeaths(events)...)
	}
	slices.SortStableFunc(events, func(a, b LifeEvent) int { return cmp.Compare(a.Ts, b.Ts) })
	counts := map[LifeEventKind]int{}
	b := newBlamer(s)
	for i, event := range events {
		if event.Kind == Died && s.clearedForLaunch(event) {
			events[i].Detail = cmp.Or(event.Detail, "before a cold start")
			continue
		}
		if counts[event.Kind]++; counts[event.Kind] <= 2 {
			b.findLifeEvent(out, events, i)
		}
	}
	measure := func(metric string, kind LifeEventKind, watched bool, reason string) {
		if counts[kind] > 0 || watched && len(s.processes) > 0 {
			out.measure(metric, float64(counts[kind]))
		} else {
			out.unmeasured(metric, reason)
		}
	}
	logs := s.t.Logs.Len() > 0
	measure("lifecycle.death_count", Died, s.app != nil && s.t.States.Len() > 0, "it needs an app and scheduling events; record with --app and --preset cpu")
	measure("lifecycle.crash_count", Crashed, logs, "the trace has no log; record with --preset logcat")
	measure("lifecycle.anr_count", ANR, logs || s.t.Device.SDK >= 31 && s.recorded("am"), "the trace has no log; record with --preset logcat")
	if len(events) == 0 {
		return nil
	}
	return &Lifecycle{events[:min(2*maxRows, len(events))]}
}

// failures lists each crash and ANR of the covered processes once, however many reports it left.
func (s *scope) failures() []LifeEvent {
	var events []LifeEvent
	for _, failure := range android.Failures(s.t) {
		process := s.processByPID(failure.PID, failure.TS)
		named := s.app == nil || slices.ContainsFunc(s.app.Names, func(app string) bool { return android.IsAppProcessName(failure.Process, app) })
		if !named && !s.covers(process) {
			continue
		}
		event := LifeEvent{
			Kind: Crashed, Ts: failure.TS, Detail: failure.Detail,
			ProcessRef: ProcessRef{int(failure.PID), cmp.Or(s.processRef(process).Process, failure.Process)},
		}
		if failure.ANR {
			event.Kind = ANR
		}
		i := slices.IndexFunc(events, func(e LifeEvent) bool {
			samePid := e.Pid == event.Pid || (e.Pid == 0 || event.Pid == 0) && e.Process == event.Process
			return e.Kind == event.Kind && samePid && Duration(event.Ts-e.Ts) < sameIncident
		})
		if i < 0 {
			events = append(events, event)
			continue
		}
		known := &events[i]
		known.Pid, known.Process, known.Detail = cmp.Or(known.Pid, event.Pid), cmp.Or(known.Process, event.Process), cmp.Or(known.Detail, event.Detail)
	}
	return events
}

func (s *scope) birthsAndDeaths(failures []LifeEvent) []LifeEvent {
	var events []LifeEvent
	ended := map[string]bool{}
	for _, id := range s.processes {
		process, ref := &s.t.Processes[id], s.processRef(id)
		// A child that the app forks to run a program has the app's name and uid until it does.
		if process.Parent != trace.NoProcess && s.covers(process.Parent) {
			continue
		}
		if process.Start > 0 && process.Start >= s.t.Span.Start {
			events = append(events, LifeEvent{Kind: Started, ProcessRef: ref, Ts: process.Start})
			if ended[ref.Process] {
				events[len(events)-1].Kind = Restarted
			}
		}
		end := process.End
		if process.MainThread != trace.NoThread {
			end = threadEnd(s.t, process.MainThread)
		}
		if end > 0 {
			events, ended[ref.Process] = append(events, LifeEvent{Died, ref, end, s.causeOfDeath(id, failures)}), true
		}
	}
	return events
}

const diedOfCrash = "it crashed"

func (s *scope) causeOfDeath(id trace.ProcessID, failures []LifeEvent) string {
	pid := s.t.Processes[id].PID
	if slices.ContainsFunc(failures, func(e LifeEvent) bool { return e.Kind == Crashed && e.Pid == int(pid) }) {
		return diedOfCrash
	}
	if slices.ContainsFunc(s.t.Kills, func(k trace.LowMemoryKill) bool { return k.PID == pid }) {
		return "killed to free memory"
	}
	return after("killed by the system: ", android.KillReason(s.t, pid))
}

// clearedForLaunch reports whether a death was the force-stop with which a cold start is prepared:
// the process did not crash, had not itself been launched in the trace, and a launch followed.
func (s *scope) clearedForLaunch(death LifeEvent) bool {
	if death.Detail == diedOfCrash || death.Detail == "killed to free memory" {
		return false
	}
	for _, startup := range s.startups() {
		if android.IsAppProcessName(death.Process, startup.Package) {
			return startup.Span.End > death.Ts && s.processRef(startup.Process).Pid != death.Pid
		}
	}
	return false
}

func (b blamer) findLifeEvent(out *section, events []LifeEvent, i int) {
	event := events[i]
	f := Finding{Severity: High, Ts: event.Ts, Pid: event.Pid, Tid: event.Pid, cost: b.info.Dur * 1000}
	switch event.Kind {
	case Crashed:
		f.ID, f.Summary = "crash", fmt.Sprintf("%s crashed at %s%s.", event.ProcessLabel(), b.at(event.Ts), after(": ", event.Detail))
	case ANR:
		f.ID, f.Summary = "anr", fmt.Sprintf("%s was declared not responding (ANR) at %s%s.", event.ProcessLabel(), b.at(event.Ts), after(": ", event.Detail))
		b.explainANR(&f)
	case Died:
		if event.Detail == diedOfCrash {
			return
		}
		f.ID, f.Summary = "death", fmt.Sprintf("%s died at %s%s.", event.ProcessLabel(), b.at(event.Ts), after(", ", event.Detail))
		if b.app != nil && !slices.Contains(b.app.Names, event.Process) {
			f.Severity, f.cost = Low, 0 // helper processes come and go
		}
	default:
		return
	}
	restart := slices.IndexFunc(events[i:], func(e LifeEvent) bool { return e.Kind == Restarted && e.Process == event.Process })
	if restart >= 0 && event.Kind != ANR {
		again := events[i+restart]
		f.Causes = []string{fmt.Sprintf("It restarted at %s as process %d. The figures cover both lives.", b.at(again.Ts), again.Pid)}
	}
	out.find(f)
}

// explainANR looks at the main thread during the shortest timeout that leads to an ANR.
func (b blamer) explainANR(f *Finding) {
	const inputTimeout = 5 * Second
	process := b.processByPID(int32(f.Pid), f.Ts)
	if process == trace.NoProcess || b.t.Processes[process].MainThread == trace.NoThread {
		return
	}
	span := clip(trace.Span{Start: f.Ts - int64(inputTimeout), End: f.Ts}, b.t.Span)
	f.Ts, f.Dur = span.Start, Duration(span.Dur())
	f.Causes = b.breakdown(leg{b.t.Processes[process].MainThread, span}).causes("The main thread")
}
