// Package artruntime reports on the work that ART and the linker did for the app, and the threads that it made.
package artruntime

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "runtime", Title: "Runtime", Analyze: analyze,
		Needs: trace.StateTable | trace.CounterTable,
		Further: map[string]evidence.Kinds{
			"runtime.threads_*": evidence.Tasks | evidence.Threads, "runtime.threads_exited": evidence.Exits, "thread_churn": evidence.Tasks,
			"runtime.*_main_ms": evidence.MainThreads,
		},
		Findings: finding.Catalogue{
			"runtime_on_main": "the main thread spent 50 ms on JIT, class loading and the like",
			"thread_churn":    "40 threads of one name were created within 10 s",
		},
		Metrics: metrics(),
	}
}

// listedRuntimeEvents bounds each kind's worst cases.
const listedRuntimeEvents = 10

// Result is the work that ART and the linker did for the app, and the threads that it made.
type Result struct {
	// Events has each kind that was traced, including those that did not occur.
	Events []Events `json:"events,omitempty"`
	// Threads is nil when the trace has no task events.
	Threads *ThreadChurn `json:"threads,omitempty"`
	// untraced has the distinct reasons for the kinds that Events lacks.
	untraced []string
}

// Events is the events of one kind.
type Events struct {
	Kind android.RuntimeKind `json:"kind"`
	Tally
	// OnMain is those on a main thread or, for suspensions, that stopped one.
	OnMain Tally `json:"on_main_thread"`
	// InStartup is those during a startup of their own process. It is nil without any startup.
	InStartup *Tally `json:"in_startup,omitempty"`
	// Worst is the longest, each subject once.
	Worst []Event `json:"worst,omitempty"`
}

// Tally counts events. An event inside another of its kind adds no time.
type Tally struct {
	Count int            `json:"count"`
	Time  units.Duration `json:"time_ms"`
}

func (t *Tally) add(dur units.Duration) {
	t.Count++
	t.Time += dur
}

// Event is one piece of the runtime's work.
type Event struct {
	// Subject is the method, class, file or thread that it was about.
	Subject string         `json:"subject"`
	Ts      int64          `json:"ts_ns"`
	Dur     units.Duration `json:"duration_ms"`
	analysis.ThreadRef
}

// Title names the kind for people: "class loading".
func (e Events) Title() string {
	return map[android.RuntimeKind]string{
		android.JITCompilation: "JIT compilation", android.ClassLoading: "class loading", android.ClassVerification: "class verification",
		android.DexLoading: "dex loading", android.LibraryLoading: "library loading", android.ThreadAttachment: "thread attachment",
		android.Suspension: "suspension",
	}[e.Kind]
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	if len(s.Processes) == 0 {
		out.Absent(analysis.NoProcess)
		return nil
	}
	scan := newRuntimeScan(s)
	r := &Result{Threads: threadChurn(s, out, scan.startups)}
	for _, kind := range android.RuntimeKinds() {
		reason := scan.whyUntraced(kind)
		var events Events
		if reason == "" {
			events = scan.events(kind)
			r.Events = append(r.Events, events)
		} else if !slices.Contains(r.untraced, reason) {
			r.untraced = append(r.untraced, reason)
		}
		measureRuntime(out, kind, events, reason)
	}
	if r.Threads == nil && len(r.Events) == 0 {
		out.Absent(s.Evidence.WhyNot(evidence.Runtime))
		return nil
	}
	scan.find(out, r.Events)
	return r
}

// startupSpans holds the startups of each process, in time order.
type startupSpans map[trace.ProcessID][]trace.Span

func (all startupSpans) holds(process trace.ProcessID, ts trace.Nanos) bool {
	spans := all[process]
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > ts })
	return i < len(spans) && spans[i].Start <= ts
}

// runtimeScan sorts the trace's slices into kinds, reading each distinct name once.
type runtimeScan struct {
	*analysis.Scope
	kinds    []android.RuntimeKind // by StringID
	names    map[android.RuntimeKind][]trace.StringID
	startups startupSpans
	// onMain is the time that each main thread spent on events, none counted inside another.
	onMain map[trace.ThreadID]units.Duration
}

func newRuntimeScan(s *analysis.Scope) *runtimeScan {
	scan := &runtimeScan{
		Scope: s, kinds: make([]android.RuntimeKind, s.Trace.StringCount()), names: map[android.RuntimeKind][]trace.StringID{},
		startups: startupSpans{}, onMain: map[trace.ThreadID]units.Duration{},
	}
	for i := range scan.kinds {
		name := trace.StringID(i)
		if kind := android.RuntimeKindOf(s.Trace.Text(name)); kind != "" && len(s.Trace.SlicesWithName(name)) > 0 {
			scan.kinds[name], scan.names[kind] = kind, append(scan.names[kind], name)
		}
	}
	for _, startup := range s.Events.Startups() {
		if startup.Process != trace.NoProcess && !startup.Unmarked && s.Covers(startup.Process) {
			scan.startups[startup.Process] = append(scan.startups[startup.Process], startup.Span)
		}
	}
	return scan
}

// whyUntraced gives the reason that a kind's absence proves nothing, or "" if it does.
func (scan *runtimeScan) whyUntraced(kind android.RuntimeKind) string {
	switch {
	case kind == android.LibraryLoading:
		return scan.Evidence.WhyNot(evidence.Linker)
	case kind == android.ClassLoading && len(scan.names[kind]) == 0 && scan.Trace.Device.SDK < 34 && scan.Evidence.Has(evidence.Runtime):
		return "ART traces class loading from Android 14"
	}
	return scan.Evidence.WhyNot(evidence.Runtime)
}

func (scan *runtimeScan) events(kind android.RuntimeKind) Events {
	events := Events{Kind: kind}
	if len(scan.startups) > 0 {
		events.InStartup = &Tally{}
	}
	type longest struct {
		id   trace.SliceID
		span trace.Span
	}
	var worst []longest
	for _, name := range scan.names[kind] {
		var ofName longest
		for _, id := range scan.Trace.SlicesWithName(name) {
			if span := scan.count(&events, id); span.Dur() > ofName.span.Dur() {
				ofName = longest{id, span}
			}
		}
		if ofName.span.Dur() > 0 {
			worst = append(worst, ofName)
		}
	}
	slices.SortStableFunc(worst, func(a, b longest) int { return cmp.Compare(b.span.Dur(), a.span.Dur()) })
	for _, event := range tally.First(worst, listedRuntimeEvents) {
		events.Worst = append(events.Worst, Event{
			android.RuntimeSubject(scan.SliceName(event.id)),
			event.span.Start, units.Duration(event.span.Dur()), scan.ThreadRef(scan.Trace.SliceThread(event.id)),
		})
	}
	return events
}

// count adds a slice to events, and returns the time that it added.
func (scan *runtimeScan) count(events *Events, id trace.SliceID) trace.Span {
	t := scan.Trace
	thread := t.SliceThread(id)
	// A suspension begins before its slice, so for that only its own span can tell.
	if !scan.CoversThread(thread) || events.Kind != android.Suspension && !scan.HasSlice(id) {
		return trace.Span{}
	}
	var inOwnKind, inAnyKind bool
	for parent := t.Slices.Parent(id); parent != trace.NoSlice && !inOwnKind; parent = t.Slices.Parent(parent) {
		kind := scan.kinds[t.Slices.Name(parent)]
		inOwnKind, inAnyKind = kind == events.Kind, inAnyKind || kind != ""
	}
	// One load of a dex file has several slices, while a class inside a class is another class.
	if inOwnKind && events.Kind == android.DexLoading {
		return trace.Span{}
	}
	span, onMain := t.SliceSpan(id), t.IsMainThread(thread)
	if events.Kind == android.Suspension {
		span, onMain = android.SuspensionOf(t, id)
	}
	if inOwnKind || t.Slices.At(id).Dur == trace.Unfinished {
		span.End = span.Start
	}
	if !scan.Touches(span) {
		return trace.Span{}
	}
	isInStartup := scan.startups.holds(t.Threads[thread].Process, span.Start)
	span = scan.Clip(span)
	dur := units.Duration(span.Dur())
	events.add(dur)
	if onMain {
		events.OnMain.add(dur)
		if !inAnyKind && events.Kind != android.Suspension {
			scan.onMain[thread] += dur
		}
	}
	if isInStartup {
		events.InStartup.add(dur)
	}
	return span
}

// find reports a main thread that spent long on the runtime's work rather than the app's.
func (scan *runtimeScan) find(out *analysis.Output, all []Events) {
	var total units.Duration
	for _, dur := range scan.onMain {
		total += dur
	}
	if scan.App == nil || total < 50*units.Millisecond {
		return
	}
	kinds := slices.DeleteFunc(slices.Clone(all), func(e Events) bool { return e.Kind == android.Suspension || e.OnMain.Time < total/10 })
	slices.SortStableFunc(kinds, func(a, b Events) int { return cmp.Compare(b.OnMain.Time, a.OnMain.Time) })
	f := finding.Finding{ID: "runtime_on_main", Severity: finding.Low, Cost: total}
	var titles []string
	var named units.Duration
	var wantsProfile bool
	for _, kind := range tally.First(kinds, 2) {
		cause := fmt.Sprintf("%s in %s", kind.OnMain.Time, kind.Title())
		if i := slices.IndexFunc(kind.Worst, Event.IsMain); i >= 0 {
			worst := kind.Worst[i]
			if subject := shortPath(worst.Subject); kind.OnMain.Count == 1 {
				cause += " of " + subject
			} else {
				cause += fmt.Sprintf(", %s; the longest was %s (%s)", units.Count(kind.OnMain.Count, "time"), subject, worst.Dur)
			}
			if worst.Dur > f.Dur {
				f.Ts, f.Dur, f.Pid, f.Tid = worst.Ts, worst.Dur, worst.Pid, worst.Tid
			}
		}
		f.Causes, titles = append(f.Causes, cause+"."), append(titles, kind.Title())
		named += kind.OnMain.Time
		wantsProfile = wantsProfile || kind.Kind == android.ClassLoading || kind.Kind == android.ClassVerification
	}
	if f.Ts == 0 {
		f.Ts, f.Dur = scan.Window.Start, scan.Length()
	}
	f.Culprits = titles
	if wantsProfile {
		f.Advice = finding.BaselineProfileAdvice
	}
	f.Summary = fmt.Sprintf("The main thread spent %s on the runtime's own work, %s %s.",
		total, analysis.Mostly(named, total), strings.Join(titles, " and "))
	out.Find(f)
}

// shortPath leaves the random folders out of the path of an installed file.
func shortPath(subject string) string {
	if strings.HasPrefix(subject, "/data/app/") {
		return subject[strings.LastIndexByte(subject, '/')+1:]
	}
	return subject
}

// The four metrics of each kind of runtime event end in these.
const (
	runtimeCount   = "_count"
	runtimeTime    = "_ms"
	runtimeOnMain  = "_main_ms"
	runtimeStartup = "_startup_ms"
)

func metrics() metric.Catalogue {
	var all metric.Catalogue
	for _, kind := range android.RuntimeKinds() {
		name := "runtime." + string(kind)
		all = append(all,
			metric.Lower(name+runtimeCount, "ART's and the linker's events of that kind"),
			metric.Lower(name+runtimeTime, "their time"),
			metric.Lower(name+runtimeOnMain, "its part on the main thread"),
			metric.Lower(name+runtimeStartup, "its part during startup"),
		)
	}
	return append(all, threadChurnMetrics()...)
}

func measureRuntime(out *analysis.Output, kind android.RuntimeKind, events Events, whyNot string) {
	name := "runtime." + string(kind)
	if whyNot != "" {
		for _, ending := range []string{runtimeCount, runtimeTime, runtimeOnMain, runtimeStartup} {
			out.Unmeasured(name+ending, whyNot)
		}
		return
	}
	out.Measure(name+runtimeCount, float64(events.Count))
	out.Measure(name+runtimeTime, events.Time.Millis())
	out.Measure(name+runtimeOnMain, events.OnMain.Time.Millis())
	if events.InStartup == nil {
		out.Unmeasured(name+runtimeStartup, "the trace has no startup that the system marked")
	} else {
		out.Measure(name+runtimeStartup, events.InStartup.Time.Millis())
	}
}
