package heat

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Slowed is a process's frames, or one of its startups, that a cap made late.
type Slowed struct {
	analysis.ProcessRef
	// Frames is 0 for a startup.
	Frames int   `json:"frame_count,omitempty"`
	Ts     int64 `json:"ts_ns"`
	// Dur is their time in all, and Lost what a top speed would have saved at most.
	Dur  units.Duration `json:"duration_ms"`
	Lost units.Duration `json:"lost_ms"`
	// Capped and Free are the median frame with a cap and without one. Free is nil if there were few such.
	Capped *units.Duration `json:"capped_frame_ms,omitempty"`
	Free   *units.Duration `json:"free_frame_ms,omitempty"`

	share units.Percent // of the process's frames
	// blameless has the frames that would have been on time.
	blameless []path.Leg
	process   trace.ProcessID
	worst     units.Duration
	// byCPU has Lost by the CPU on which it was.
	byCPU []float64
}

// capLosses reckons what threads lost to caps.
type capLosses struct {
	*analysis.Scope
	cores []*core
}

// lose adds a thread's losses within a span to byCPU. Without thread states, it takes the thread to run
// throughout, on the CPU that lost the most.
func (l capLosses) lose(byCPU []float64, thread trace.ThreadID, span trace.Span) {
	t := l.Trace
	if t.States.Len() == 0 {
		losses := make([]float64, len(l.cores))
		for cpu, c := range l.cores {
			if c != nil {
				losses[cpu] = c.lost(t, span)
			}
		}
		byCPU[slices.Index(losses, slices.Max(losses))] += slices.Max(losses)
		return
	}
	l.Paths.Walk(path.Leg{Thread: thread, Span: span, IsOwnTime: true}, func(s *path.Segment) {
		if s.Kind.IsRun() && int(s.CPU) < len(l.cores) && l.cores[s.CPU] != nil {
			byCPU[s.CPU] += l.cores[s.CPU].lost(t, s.Span)
		}
	})
}

func sum(losses []float64) (total units.Duration) {
	for _, loss := range losses {
		total += units.Duration(loss)
	}
	return total
}

func findSlowed(s *analysis.Scope, cores []*core, capped []trace.Span) (all []*Slowed) {
	l := capLosses{s, cores}
	for _, launch := range s.Launches() {
		if launch.Process == trace.NoProcess || s.Trace.States.Len() == 0 || s.Trace.Processes[launch.Process].MainThread == trace.NoThread {
			continue
		}
		slowed := &Slowed{ProcessRef: s.ProcessRef(launch.Process), Ts: launch.Span.Start, Dur: units.Duration(launch.Span.Dur()), byCPU: make([]float64, len(cores))}
		l.lose(slowed.byCPU, s.Trace.Processes[launch.Process].MainThread, launch.Span)
		if slowed.Lost = sum(slowed.byCPU); slowed.Lost >= max(slowed.Dur/4, 100*units.Millisecond) {
			all = append(all, slowed)
		}
	}
	var byProcess tally.ByKey[trace.ProcessID, []android.Frame]
	for _, frame := range s.Frames() {
		if s.Covers(frame.Process) && !frame.Unfinished && frame.DoFrame != trace.NoSlice {
			frames, _ := byProcess.At(frame.Process)
			*frames = append(*frames, frame)
		}
	}
	for _, frames := range byProcess.List() {
		if slowed := l.slowedFrames(frames, capped); slowed != nil {
			all = append(all, slowed)
		}
	}
	return tally.GreatestFirst(all, len(all), func(slowed *Slowed) units.Duration { return slowed.Dur })
}

// slowedFrames is nil unless the frames did slow down under the caps, as far as others show.
func (l capLosses) slowedFrames(frames []android.Frame, capped []trace.Span) *Slowed {
	const enough = 5
	t := l.Trace
	slowed := &Slowed{ProcessRef: l.ProcessRef(frames[0].Process), process: frames[0].Process, byCPU: make([]float64, len(l.cores))}
	var free, bound []units.Duration
	for _, frame := range frames {
		dur, budget := units.Duration(frame.Span.Dur()), units.Second/60
		if frame.Expected != trace.NoSlice {
			budget = units.Duration(t.Slices.At(frame.Expected).Dur)
		}
		losses := make([]float64, len(l.cores))
		var legs []path.Leg
		for _, slice := range append([]trace.SliceID{frame.DoFrame}, frame.Draws...) {
			legs = append(legs, path.On(t.SliceThread(slice), t.SliceSpan(slice)))
			if frame.Span.OverlapAll(capped) > 0 {
				l.lose(losses, t.SliceThread(slice), t.SliceSpan(slice))
			}
		}
		lost := sum(losses)
		if lost == 0 {
			free = append(free, dur)
			continue
		}
		if bound = append(bound, dur); dur <= budget || lost < (dur-budget)/2 {
			continue
		}
		if slowed.Frames++; dur > slowed.worst {
			slowed.Ts, slowed.worst = frame.Span.Start, dur
		}
		slowed.Dur, slowed.Lost = slowed.Dur+dur, slowed.Lost+lost
		for cpu, loss := range losses {
			slowed.byCPU[cpu] += loss
		}
		if dur-lost <= budget {
			slowed.blameless = append(slowed.blameless, legs...)
		}
	}
	slowed.share = units.Share(slowed.Frames, len(frames))
	if slowed.Capped = new(tally.Median(bound)); len(free) >= enough {
		slowed.Free = new(tally.Median(free))
	}
	if slowed.Frames < enough || slowed.Free != nil && *slowed.Capped < *slowed.Free*6/5 || slowed.Free == nil && t.States.Len() == 0 {
		return nil
	}
	return slowed
}
