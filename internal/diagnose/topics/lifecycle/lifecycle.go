// Package lifecycle reports on crashes, ANRs, deaths and restarts of the app's processes.
package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "lifecycle", Title: "Lifecycle", Analyze: analyze,
		Needs:   path.Needs | trace.LogTable | trace.DumpTable,
		Formats: []trace.Format{trace.StackDumpFormat, trace.BugReportFormat, trace.LogcatFormat},
		Further: map[string]evidence.Kinds{"lifecycle.death_count": evidence.Exits},
		Findings: finding.Catalogue{
			"crash":        "an uncaught exception or a fatal signal; high",
			"anr":          "the main thread over the time that the system waited; high",
			"death":        "a process ended; high for the main one",
			"deadlock":     "a cycle of Java locks in a dump, to which no ANR leads; high",
			"busy_in_dump": "the app's main thread was busy in another process's ANR, or in a bug report",
		},
		Metrics: metric.Catalogue{
			metric.Lower("lifecycle.death_count", "the app's processes that ended, other than to make way for a cold start"),
			metric.Lower("lifecycle.crash_count", "its crashes"),
			metric.Lower("lifecycle.anr_count", "the times that the system declared it not responding"),
		},
	}
}

// Result is what befell the app's processes during the trace.
type Result struct {
	// Events are in time order.
	Events []Event `json:"events"`
	// Dumps are the newest first.
	Dumps []*Dump `json:"dumps,omitempty"`
	// launched reports that the trace has a launch of the app.
	launched bool
}

// Kind says what befell a process.
type Kind string

// The kinds of event.
const (
	Started   Kind = "started"
	Restarted Kind = "restarted" // started after an earlier process of its name ended
	Died      Kind = "died"
	Crashed   Kind = "crashed"
	ANR       Kind = "anr"
)

// Event is one thing that befell a process.
type Event struct {
	Kind Kind `json:"kind"`
	analysis.ProcessRef
	Ts int64 `json:"ts_ns"`
	// Detail is the exception, the signal, or the system's reason, where the trace gives one.
	Detail string `json:"detail,omitempty"`

	// dump may be nil.
	dump *Dump
}

// sameIncident is how far apart the reports of one crash or ANR may lie. Dumping stacks is slow.
const sameIncident = 20 * units.Second

const mostListed = 2 * analysis.MaxRows

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	dumps := dumpsOf(s)
	events := pair(s, failuresOf(s), dumps)
	dumps = slices.DeleteFunc(dumps, func(d *Dump) bool { return d.source.IsUnasked && !d.isInTrace })
	findInDumps(out, dumps)
	findBystanders(s, out, dumps)
	if s.Trace.Format.IsDump() {
		measureDumps(out, dumps)
		return &Result{Events: []Event{}, Dumps: tally.First(dumps, mostListed)}
	}
	if s.App != nil {
		events = append(events, birthsAndDeaths(s, events)...)
	}
	events = analysis.Within(s.View, events, func(e Event) trace.Nanos { return e.Ts })
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Ts, b.Ts) })
	counts := map[Kind]int{}
	for i, event := range events {
		if event.Kind == Died && clearedForLaunch(s, event) {
			events[i].Detail = cmp.Or(event.Detail, "before a cold start")
			continue
		}
		counts[event.Kind]++
		if counts[event.Kind] <= 2 {
			findLifeEvent(s, out, events, i)
		}
	}
	measure := func(metric string, kind Kind, watched bool, reason string) {
		if counts[kind] > 0 || watched && len(s.Processes) > 0 {
			out.Measure(metric, float64(counts[kind]))
		} else {
			out.Unmeasured(metric, reason)
		}
	}
	logs, noLog := s.Evidence.Has(evidence.Log), cmp.Or(s.Evidence.WhyNot(evidence.Log), analysis.NoApp)
	measure("lifecycle.death_count", Died, s.App != nil, analysis.NoApp)
	measure("lifecycle.crash_count", Crashed, logs, noLog)
	marksANRs := android.MarksANRs(s.Trace) && s.Evidence.Has(evidence.Slices)
	measure("lifecycle.anr_count", ANR, logs || marksANRs, noLog)
	if len(events)+len(dumps) == 0 {
		return nil
	}
	return &Result{append([]Event{}, tally.First(events, mostListed)...), tally.First(dumps, mostListed), len(s.Launches()) > 0}
}

// measureDumps gives no count of 0, since a device keeps only some of its dumps, and only for a while.
func measureDumps(out *analysis.Output, dumps []*Dump) {
	out.Unmeasured("lifecycle.death_count", "a dump does not show which processes ended; record a trace with capture")
	for _, kind := range []dump.Kind{dump.ANR, dump.Crash} {
		name := fmt.Sprintf("lifecycle.%s_count", kind)
		if count := len(tally.Only(dumps, func(d *Dump) bool { return d.Kind == kind })); count > 0 {
			out.Measure(name, float64(count))
		} else {
			out.Unmeasured(name, "the file tells of none, which does not show that there was none; record a trace with capture")
		}
	}
}

// failuresOf lists each crash and ANR of the covered processes once, however many reports it left.
func failuresOf(s *analysis.Scope) []Event {
	var events []Event
	for _, failure := range android.Failures(s.Trace) {
		process := s.Events.ProcessByPID(failure.PID, failure.TS)
		named := s.App == nil || slices.ContainsFunc(s.App.Names, func(app string) bool { return android.IsAppProcessName(failure.Process, app) })
		if !named && !s.Covers(process) {
			continue
		}
		event := Event{
			Kind: Crashed, Ts: failure.TS, Detail: failure.Detail,
			ProcessRef: analysis.ProcessRef{Pid: int(failure.PID), Process: cmp.Or(s.ProcessRef(process).Process, failure.Process), User: s.ProcessRef(process).User},
		}
		if failure.ANR {
			event.Kind = ANR
		}
		i := slices.IndexFunc(events, func(e Event) bool {
			samePid := e.Pid == event.Pid || (e.Pid == 0 || event.Pid == 0) && e.Process == event.Process
			return e.Kind == event.Kind && samePid && units.Duration(event.Ts-e.Ts) < sameIncident
		})
		if i < 0 {
			events = append(events, event)
			continue
		}
		known := &events[i]
		known.Pid = cmp.Or(known.Pid, event.Pid)
		known.Process = cmp.Or(known.Process, event.Process)
		known.Detail = cmp.Or(known.Detail, event.Detail)
	}
	return events
}

func birthsAndDeaths(s *analysis.Scope, failures []Event) []Event {
	var events []Event
	ended := map[string]bool{}
	for _, id := range s.Processes {
		process, ref := &s.Trace.Processes[id], s.ProcessRef(id)
		// A child that the app forks to run a program has the app's name and uid until it does.
		if process.Parent != trace.NoProcess && s.Covers(process.Parent) {
			continue
		}
		if process.Start > 0 && process.Start >= s.Trace.Span.Start {
			events = append(events, Event{Kind: Started, ProcessRef: ref, Ts: process.Start})
			if ended[ref.Process] {
				events[len(events)-1].Kind = Restarted
			}
		}
		if end := s.Trace.ProcessEnd(id); end > 0 {
			events = append(events, Event{Kind: Died, ProcessRef: ref, Ts: end, Detail: causeOfDeath(s, id, failures)})
			ended[ref.Process] = true
		}
	}
	return events
}

const diedOfCrash = "it crashed"

func causeOfDeath(s *analysis.Scope, id trace.ProcessID, failures []Event) string {
	pid := s.Trace.Processes[id].PID
	if slices.ContainsFunc(failures, func(e Event) bool { return e.Kind == Crashed && e.Pid == int(pid) }) {
		return diedOfCrash
	}
	if slices.ContainsFunc(s.Trace.Kills, func(k trace.LowMemoryKill) bool { return k.PID == pid }) {
		return "killed to free memory"
	}
	return prose.After("killed by the system: ", android.KillReason(s.Trace, pid))
}

// clearedForLaunch reports whether a death was the force-stop with which a cold start is prepared:
// the process did not crash, had not itself been launched in the trace, and a launch followed.
func clearedForLaunch(s *analysis.Scope, death Event) bool {
	if death.Detail == diedOfCrash || death.Detail == "killed to free memory" {
		return false
	}
	for _, startup := range s.Events.Startups() {
		if android.IsAppProcessName(death.Process, startup.Package) {
			return startup.Span.End > death.Ts && s.ProcessRef(startup.Process).Pid != death.Pid
		}
	}
	return false
}

func findLifeEvent(s *analysis.Scope, out *analysis.Output, events []Event, i int) {
	event := events[i]
	f := finding.Finding{Severity: finding.High, Ts: event.Ts, Pid: event.Pid, Tid: event.Pid, Reach: finding.Fatal}
	switch event.Kind {
	case Crashed:
		if d := event.dump; d != nil && d.source.HasStacks() {
			event.Detail, f.Causes, f.Advice = strings.TrimSuffix(d.Detail, "."), slices.Clip(d.account.Causes), d.account.Advice
		}
		f.ID, f.Summary = "crash", fmt.Sprintf("%s crashed at %s%s.", event.ProcessLabel(), s.At(event.Ts), prose.After(": ", event.Detail))
	case ANR:
		out.Explain(anrEpisode(s, event))
		return
	case Died:
		if event.Detail == diedOfCrash {
			return
		}
		f.ID, f.Summary = "death", fmt.Sprintf("%s died at %s%s.", event.ProcessLabel(), s.At(event.Ts), prose.After(", ", event.Detail))
		if s.App != nil && !slices.Contains(s.App.Names, event.Process) {
			f.Severity, f.Reach = finding.Low, finding.Background // helper processes come and go
		}
	default:
		return
	}
	restart := slices.IndexFunc(events[i:], func(e Event) bool { return e.Kind == Restarted && e.Process == event.Process })
	if restart >= 0 {
		again := events[i+restart]
		f.Causes = append(f.Causes, fmt.Sprintf("It restarted at %s as process %d. The figures cover both lives.",
			s.At(again.Ts), again.Pid))
	}
	out.Find(f)
}

// anrEpisode is the main thread's time while the system waited for it.
func anrEpisode(s *analysis.Scope, event Event) *finding.Episode {
	timeout, process := units.Duration(android.ANRTimeout(event.Detail)), s.Events.ProcessByPID(int32(event.Pid), event.Ts)
	span := trace.Span{Start: event.Ts - int64(timeout), End: event.Ts}.Clip(s.Trace.Span)
	waited := fmt.Sprint("the ", timeout)
	if units.Duration(span.Dur()) < timeout*9/10 {
		waited = fmt.Sprintf("the last %v of %s", units.Duration(span.Dur()), waited)
	}
	e := &finding.Episode{
		Kind: finding.ANR, Finding: finding.Finding{ID: "anr", Pid: event.Pid, Tid: event.Pid}, Process: process, Span: span,
		Title: func() string {
			return fmt.Sprintf("%s was declared not responding (ANR) at %s", event.ProcessLabel(), s.At(event.Ts))
		},
	}
	if event.Detail != "" {
		e.Causes = []string{reasonWords(event.Detail)}
	}
	if d := event.dump; d != nil {
		e.Witness = &d.account.Witness
	}
	if process != trace.NoProcess && s.Trace.Processes[process].MainThread != trace.NoThread && span.Dur() > 0 {
		main := s.Trace.Processes[process].MainThread
		isDue := android.ANRAwaitsMainThread(event.Detail) && sleptThrough(s.Trace, main, span)
		e.Legs = []path.Leg{{Thread: main, Span: span, IsDue: isDue}}
		e.Meanwhile = func() []finding.Work { return breakdown.Meanwhile(s, main, span, s.Trace.Span) }
		e.Causes = append(e.Causes, fmt.Sprintf("That covers the main thread over %s that the system waited.", waited))
	}
	return e
}

// sleptThrough reports whether a thread spent nearly all of a span in one sleep. A message would have woken an
// idle Looper.
func sleptThrough(t *trace.Trace, thread trace.ThreadID, span trace.Span) (did bool) {
	path.StatePieces(t, thread, span, func(id trace.StateID, piece trace.Span) {
		isAsleep := id == trace.NoState || t.States.At(id).State == trace.Sleeping
		did = did || isAsleep && piece.Dur() > span.Dur()*9/10
	})
	return did
}
