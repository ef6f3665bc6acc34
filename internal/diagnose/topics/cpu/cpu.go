// Package cpu reports on who used the processors, and how fast they ran.
package cpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "cpu", Title: "CPU", Analyze: analyze,
		Needs: path.Needs,
		Further: map[string]evidence.Kinds{
			"cpu.*": evidence.Scheduling, "cpu.app_ms": evidence.Threads, "cpu.main_thread_runnable_ms": evidence.Wakeups,
		},
		Findings: finding.Catalogue{
			"cpu_saturated": "the cores were 80% busy, with threads queueing",
			"busy_thread":   "a thread used 75% of a core",
		},
		Metrics: metric.Catalogue{
			metric.Lower("cpu.app_ms", "the running time of all of the app's threads"),
			metric.Lower("cpu.main_thread_ms", "that of its main thread"),
			metric.Lower("cpu.main_thread_runnable_ms", "the time that the main thread waited for a CPU"),
			metric.Fact("cpu.busy_pct", "how busy the device kept the cores that it used"),
		},
	}
}

// Result is who used the processors, and how fast they ran.
type Result struct {
	// Cores counts those that ran anything.
	Cores int `json:"cores,omitempty"`
	// DeviceCores is 0 unless the trace says how many the device has, those switched off included.
	DeviceCores int `json:"device_cores,omitempty"`
	// Total is the running time of all threads, and Busy its share of those cores' time. They are nil
	// without scheduling data.
	Total *units.Duration `json:"total_ms,omitempty"`
	Busy  *units.Percent  `json:"busy_pct,omitempty"`
	// App is the running time of the app's threads. It is nil without an app.
	App *units.Duration `json:"app_ms,omitempty"`
	// Processes are the device's busiest, and Threads the app's, or without an app the device's.
	Processes []Process `json:"processes,omitempty"`
	Threads   []Thread  `json:"threads,omitempty"`
	// Clusters group the cores that share a clock.
	Clusters []Cluster `json:"clusters,omitempty"`
}

// Process is a process's running time. Share is of one core over the trace, so it can pass 100.
type Process struct {
	analysis.ProcessRef
	Time  units.Duration `json:"cpu_ms"`
	Share units.Percent  `json:"core_pct"`
}

// Thread is a thread's running time, and the time that it waited for a CPU.
type Thread struct {
	analysis.ThreadRef
	Time  units.Duration `json:"cpu_ms"`
	Share units.Percent  `json:"core_pct"`
	// Runnable is nil without wake-up events.
	Runnable *units.Duration `json:"runnable_ms,omitempty"`

	id trace.ThreadID
}

// Cluster is cores that ran at the same frequencies.
type Cluster struct {
	Cores []int `json:"cores"`
	clock.Frequency
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	result := &Result{Cores: coreCount(s.Trace), DeviceCores: s.Trace.Device.CPUs, Clusters: clusters(s)}
	if !s.Evidence.Has(evidence.Scheduling) || s.Trace.States.Len() == 0 {
		out.Absent(cmp.Or(s.Evidence.WhyNot(evidence.Scheduling), "no thread ran"))
		if len(result.Clusters) == 0 {
			return nil
		}
		return result
	}
	// Other sources may begin long before the scheduler's events do, and end after them.
	scheduled := trace.Span{Start: s.Trace.States.At(0).TS, End: s.Trace.States.At(trace.StateID(s.Trace.States.Len() - 1)).TS}
	span := units.Duration(s.Clip(scheduled).Dur())
	var total, app units.Duration
	var threads []trace.ThreadID
	var processes tally.ByKey[analysis.ProcessRef, Process]
	for i, thread := range s.Trace.Threads {
		id := trace.ThreadID(i)
		time := s.RunningTime(id)
		if id == trace.IdleThread || time == 0 {
			continue
		}
		total += time
		if thread.Process != trace.NoProcess {
			ref := s.ProcessRef(thread.Process)
			process, _ := processes.At(ref)
			*process = Process{ref, process.Time + time, units.Share(process.Time+time, span)}
		}
		if s.CoversThread(id) {
			threads = append(threads, id)
			app += time
		}
	}
	result.Total, result.Busy = &total, new(units.Share(total, span*units.Duration(result.Cores)))
	result.Processes = tally.GreatestFirst(processes.List(), analysis.MaxRows, func(p Process) units.Duration { return p.Time })
	for _, id := range tally.GreatestFirst(threads, analysis.MaxRows, s.RunningTime) {
		time := s.RunningTime(id)
		thread := Thread{ThreadRef: s.ThreadRef(id), Time: time, Share: units.Share(time, span), id: id}
		if s.Evidence.Has(evidence.Wakeups) {
			thread.Runnable = new(s.TimeIn(id, trace.State.IsRunnable))
		}
		result.Threads = append(result.Threads, thread)
	}
	out.Measure("cpu.busy_pct", float64(*result.Busy))
	if s.App != nil && len(s.Processes) > 0 {
		measureAppCPU(s, out, app)
		if s.Evidence.Has(evidence.Threads) {
			result.App = &app
		}
	} else {
		for _, name := range []string{"cpu.app_ms", "cpu.main_thread_ms", "cpu.main_thread_runnable_ms"} {
			out.Unmeasured(name, analysis.NoApp)
		}
	}
	if span >= units.Second/2 {
		findSaturation(s, out, result, span)
		findBusyThread(s, out, result)
	}
	return result
}

func measureAppCPU(s *analysis.Scope, out *analysis.Output, app units.Duration) {
	var running, runnable units.Duration
	for _, id := range s.Processes {
		if main := s.Trace.Processes[id].MainThread; main != trace.NoThread {
			running += s.RunningTime(main)
			runnable += s.TimeIn(main, trace.State.IsRunnable)
		}
	}
	if stray := strayTime(s); stray > app/20 {
		out.Unmeasured("cpu.app_ms", s.Evidence.Lacks(fmt.Sprintf("threads of no known process ran for %v, and may be the app's", stray), evidence.Tasks))
	} else {
		out.Measure("cpu.app_ms", app.Millis())
	}
	out.Measure("cpu.main_thread_ms", running.Millis())
	out.Measure("cpu.main_thread_runnable_ms", runnable.Millis())
}

// strayTime sums the running time of the threads that may be the app's, but ended before the process
// tree could list them. Task events would have tied them to their process.
func strayTime(s *analysis.Scope) (sum units.Duration) {
	if s.Evidence.Has(evidence.Tasks) {
		return 0
	}
	names := map[string]bool{}
	for id, thread := range s.Trace.Threads {
		if s.CoversThread(trace.ThreadID(id)) {
			names[android.WithoutNumbers(thread.Name)] = true
		}
	}
	wokenByApp := func(state trace.StateID) bool { return s.CoversThread(s.Trace.States.At(state).Waker()) }
	for i, thread := range s.Trace.Threads {
		if id := trace.ThreadID(i); id != trace.IdleThread && thread.Process == trace.NoProcess &&
			(names[android.WithoutNumbers(thread.Name)] || slices.ContainsFunc(s.Trace.ThreadStates(id), wokenByApp)) {
			sum += s.RunningTime(id)
		}
	}
	return sum
}

// coreCount counts the cores that ran anything. The device's own figure includes those switched off.
func coreCount(t *trace.Trace) (cores int) {
	seen := make([]bool, math.MaxUint16+1)
	for _, state := range t.States.All() {
		if state.State == trace.Running && !seen[state.CPU] {
			seen[state.CPU] = true
			cores++
			if cores == t.Contents.CPUs {
				break
			}
		}
	}
	return cores
}

// clusters groups neighbouring cores that were seen at the same frequencies.
func clusters(s *analysis.Scope) []Cluster {
	t := s.Trace
	tracks := t.TracksOfType(trace.CPUFrequencyTrack)
	slices.SortFunc(tracks, func(a, b trace.TrackID) int { return cmp.Compare(t.Tracks[a].Core, t.Tracks[b].Core) })
	var all []Cluster
	for _, track := range tracks {
		frequency, core := clock.Of(s, track), int(t.Tracks[track].Core)
		switch last := len(all) - 1; {
		case frequency == nil:
		case last >= 0 && sameClock(all[last].Frequency, *frequency):
			all[last].Cores = append(all[last].Cores, core)
		default:
			all = append(all, Cluster{[]int{core}, *frequency})
		}
	}
	return all
}

// sameClock allows for the cores of a cluster reporting a change a moment apart.
func sameClock(a, b clock.Frequency) bool {
	return math.Abs(a.MeanMHz-b.MeanMHz) <= a.MeanMHz/100 &&
		slices.EqualFunc(a.Residency, b.Residency, func(a, b clock.Residency) bool { return a.MHz == b.MHz })
}
