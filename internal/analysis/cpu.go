package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/capture/capture/internal/trace"
)

// CPU is who used the processors, and how fast they ran.
type CPU struct {
	// Cores counts those that ran anything.
	Cores int `json:"cores,omitempty"`
	// Total is the running time of all threads, and Busy its share of all cores' time. They are nil
	// without scheduling data.
	Total *Duration `json:"total_ms,omitempty"`
	Busy  *Percent  `json:"busy_pct,omitempty"`
	// App is the running time of the app's threads. It is nil without an app.
	App *Duration `json:"app_ms,omitempty"`
	// Processes are the device's busiest, and Threads the app's, or without an app the device's.
	Processes []ProcessCPU `json:"processes,omitempty"`
	Threads   []ThreadCPU  `json:"threads,omitempty"`
	// Clusters group the cores that share a clock.
	Clusters []Cluster `json:"clusters,omitempty"`
}

// ProcessCPU is a process's running time. Share is of one core over the trace, so it can pass 100.
type ProcessCPU struct {
	ProcessRef
	Time  Duration `json:"cpu_ms"`
	Share Percent  `json:"core_pct"`
}

// ThreadCPU is a thread's running time, and the time that it waited for a CPU.
type ThreadCPU struct {
	ThreadRef
	Time     Duration `json:"cpu_ms"`
	Share    Percent  `json:"core_pct"`
	Runnable Duration `json:"runnable_ms"`
}

// Cluster is cores that ran at the same frequencies.
type Cluster struct {
	Cores []int `json:"cores"`
	Frequency
}

// Frequency is how long a clock spent at each speed.
type Frequency struct {
	// MeanMHz leaves out the time at 0, when the clock was off.
	MeanMHz float64 `json:"mean_mhz"`
	// Residency is in order of frequency.
	Residency []Residency `json:"residency"`
}

// Residency is the time spent at one frequency.
type Residency struct {
	MHz   float64  `json:"mhz"`
	Time  Duration `json:"time_ms"`
	Share Percent  `json:"time_pct"`
}

const noScheduling = "the trace has no scheduling events; record with --preset cpu"

func cpuMetrics() []MetricInfo {
	return []MetricInfo{
		{"cpu.app_ms", LowerIsBetter, "the running time of all of the app's threads"},
		{"cpu.main_thread_ms", LowerIsBetter, "that of its main thread"},
		{"cpu.main_thread_runnable_ms", LowerIsBetter, "the time that the main thread waited for a CPU"},
		{"cpu.busy_pct", Neutral, "the share of all cores' time in which any thread of the device ran"},
	}
}

func analyzeCPU(s *scope, out *section) *CPU {
	result := &CPU{Cores: coreCount(s.t), Clusters: clusters(s.t)}
	if s.t.States.Len() == 0 {
		if out.absent(noScheduling); len(result.Clusters) == 0 {
			return nil
		}
		return result
	}
	// Other sources may begin long before the scheduler's events do, and end after them.
	span := Duration(s.t.States.At(trace.StateID(s.t.States.Len()-1)).TS - s.t.States.At(0).TS)
	var total, app Duration
	var threads []trace.ThreadID
	var processes tally[ProcessRef, ProcessCPU]
	for i, thread := range s.t.Threads {
		id, time := trace.ThreadID(i), Duration(thread.CPUTime)
		if id == trace.IdleThread || time == 0 {
			continue
		}
		total += time
		if thread.Process != trace.NoProcess {
			ref := s.processRef(thread.Process)
			process, _ := processes.at(ref)
			*process = ProcessCPU{ref, process.Time + time, Share(process.Time+time, span)}
		}
		if s.coversThread(id) {
			threads, app = append(threads, id), app+time
		}
	}
	result.Total, result.Busy = &total, new(Share(total, span*Duration(result.Cores)))
	result.Processes = greatestFirst(processes.list(), maxRows, func(p ProcessCPU) Duration { return p.Time })
	for _, id := range greatestFirst(threads, maxRows, func(id trace.ThreadID) trace.Nanos { return s.t.Threads[id].CPUTime }) {
		time := Duration(s.t.Threads[id].CPUTime)
		result.Threads = append(result.Threads, ThreadCPU{s.threadRef(id), time, Share(time, span), runnableTime(s.t, id)})
	}
	out.measure("cpu.busy_pct", float64(*result.Busy))
	if s.app != nil && len(s.processes) > 0 {
		result.App = &app
	}
	measureAppCPU(s, out, result.App)
	findBusyCPU(s, out, result, span)
	return result
}

func measureAppCPU(s *scope, out *section, app *Duration) {
	if app == nil {
		for _, metric := range []string{"cpu.app_ms", "cpu.main_thread_ms", "cpu.main_thread_runnable_ms"} {
			out.unmeasured(metric, noApp)
		}
		return
	}
	var running, runnable Duration
	for _, id := range s.processes {
		if main := s.t.Processes[id].MainThread; main != trace.NoThread {
			running, runnable = running+Duration(s.t.Threads[main].CPUTime), runnable+runnableTime(s.t, main)
		}
	}
	out.measure("cpu.app_ms", app.Millis())
	out.measure("cpu.main_thread_ms", running.Millis())
	out.measure("cpu.main_thread_runnable_ms", runnable.Millis())
}

func runnableTime(t *trace.Trace, thread trace.ThreadID) (total Duration) {
	for _, id := range t.ThreadStates(thread) {
		if state := t.States.At(id); state.State.IsRunnable() && state.Dur > 0 {
			total += Duration(state.Dur)
		}
	}
	return total
}

// coreCount counts the cores that ran anything. The device's own figure includes those switched off.
func coreCount(t *trace.Trace) (cores int) {
	seen := make([]bool, math.MaxUint16+1)
	for _, state := range t.States.All() {
		if state.State == trace.Running && !seen[state.CPU] {
			seen[state.CPU] = true
			if cores++; cores == t.Device.CPUs {
				break
			}
		}
	}
	return cores
}

// findBusyCPU reports a device without spare cores, and a thread that hardly ever rests.
func findBusyCPU(s *scope, out *section, cpu *CPU, span Duration) {
	if span < Second/2 {
		return
	}
	if *cpu.Busy >= 80 {
		f := Finding{
			ID: "cpu_saturated", Severity: Medium, Ts: s.t.Span.Start, Dur: s.info.Dur, cost: 1,
			Summary: fmt.Sprintf("The device's %s were %v busy, so threads had to queue for them.", Count(cpu.Cores, "core"), *cpu.Busy),
		}
		var users []string
		for _, process := range cpu.Processes[:min(3, len(cpu.Processes))] {
			users = append(users, fmt.Sprintf("%s (%v)", cmp.Or(process.Process, process.ProcessLabel()), process.Time))
		}
		if len(users) > 0 {
			f.Causes = []string{"The biggest users were " + joinAnd(users) + "."}
		}
		out.find(f)
	}
	if len(cpu.Threads) > 0 && cpu.Threads[0].Share >= 75 {
		thread := cpu.Threads[0]
		out.find(Finding{
			ID: "busy_thread", Severity: Low, Ts: s.t.Span.Start, Dur: s.info.Dur, Pid: thread.Pid, Tid: thread.Tid, cost: thread.Time,
			Summary: fmt.Sprintf("Thread %s%s ran for %v, %v of the trace.", thread.ThreadLabel(), s.of(ProcessRef{thread.Pid, thread.Process}), thread.Time, thread.Share),
		})
	}
}

// clusters groups neighbouring cores that were seen at the same frequencies.
func clusters(t *trace.Trace) []Cluster {
	tracks := tracksOfType(t, trace.CPUFrequencyTrack)
	slices.SortFunc(tracks, func(a, b trace.TrackID) int { return cmp.Compare(t.Tracks[a].Core, t.Tracks[b].Core) })
	var all []Cluster
	for _, track := range tracks {
		frequency, core := frequencyOf(t, track), int(t.Tracks[track].Core)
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
func sameClock(a, b Frequency) bool {
	return math.Abs(a.MeanMHz-b.MeanMHz) <= a.MeanMHz/100 &&
		slices.EqualFunc(a.Residency, b.Residency, func(a, b Residency) bool { return a.MHz == b.MHz })
}

// perMHz returns how many of a frequency counter's units make one MHz.
func perMHz(t *trace.Trace, track trace.TrackID) float64 {
	if t.Tracks[track].Unit == "MHz" {
		return 1
	}
	return 1e3
}

// frequencyOf reads a frequency counter, from its first value to the end of the trace. It returns nil
// if that is no time, or if the clock never ran.
func frequencyOf(t *trace.Trace, track trace.TrackID) *Frequency {
	var times tally[float64, Residency]
	var total, on Duration
	var cycles float64
	ids := t.TrackCounters(track)
	for i, id := range ids {
		counter, end := t.Counters.At(id), t.Span.End
		if i+1 < len(ids) {
			end = t.Counters.At(ids[i+1]).TS
		}
		if dur := Duration(end - counter.TS); dur > 0 {
			residency, _ := times.at(counter.Value)
			residency.MHz, residency.Time = round(counter.Value/perMHz(t, track)), residency.Time+dur
			total, cycles = total+dur, cycles+residency.MHz*float64(dur)
			if counter.Value > 0 {
				on += dur
			}
		}
	}
	if cycles <= 0 {
		return nil
	}
	frequency := &Frequency{MeanMHz: round(cycles / float64(on)), Residency: times.list()}
	slices.SortFunc(frequency.Residency, func(a, b Residency) int { return cmp.Compare(a.MHz, b.MHz) })
	for i := range frequency.Residency {
		frequency.Residency[i].Share = Share(frequency.Residency[i].Time, total)
	}
	return frequency
}
