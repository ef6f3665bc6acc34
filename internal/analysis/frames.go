package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Frames is how smoothly the app drew.
type Frames struct {
	// FromTimeline says that SurfaceFlinger judged the frames. Otherwise a frame is janky when its
	// work outlasts Budget.
	FromTimeline bool `json:"from_timeline"`
	// Budget is the time that a frame was usually given.
	Budget Duration `json:"budget_ms"`
	FrameStats
	// Kinds count the janky frames by reason, commonest first. A frame may have several.
	Kinds []JankKind `json:"jank_kinds,omitempty"`
	// Processes are those that drew, the most janky first.
	Processes []ProcessFrames `json:"processes"`
	// Worst are the slowest janky frames, slowest first.
	Worst []Frame `json:"worst,omitempty"`
	// Times has every frame's duration in ms, and JankyTimes those of the janky ones.
	Times      Series `json:"-"`
	JankyTimes Series `json:"-"`
}

// FrameStats sums up a set of frames.
type FrameStats struct {
	Count     int      `json:"count"`
	Janky     int      `json:"janky"`
	JankShare Percent  `json:"jank_pct"`
	P50       Duration `json:"p50_ms"`
	P90       Duration `json:"p90_ms"`
	P99       Duration `json:"p99_ms"`
	Max       Duration `json:"max_ms"`
}

// ProcessFrames sums up one process's frames.
type ProcessFrames struct {
	ProcessRef
	FrameStats
}

// JankKind counts the frames that were late for one reason.
type JankKind struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
}

const (
	// maxWorstFrames bounds the frames that get a breakdown.
	maxWorstFrames = 10
	// frozenFrame is the duration from which Android calls a frame frozen.
	frozenFrame = 700 * Millisecond
	// missedFrame is the kinds of jank that a user sees. Buffer stuffing only adds latency.
	missedFrame = trace.JankByApp | trace.JankBySurfaceFlinger | trace.JankDropped
	// overBudget is the kind of jank of a frame that SurfaceFlinger did not judge.
	overBudget = "Over Budget"
)

func frameMetrics() []MetricInfo {
	return []MetricInfo{
		{"frames.count", Neutral, "frames drawn"},
		{"frames.janky_count", LowerIsBetter, "frames that were late or dropped"},
		{"frames.jank_pct", LowerIsBetter, "their share of all frames"},
		{"frames.app_jank_pct", LowerIsBetter, "the share of frames that were late through the app's own fault"},
		{"frames.frozen_count", LowerIsBetter, "frames that took 700 ms or more"},
		{"frames.p50_ms", LowerIsBetter, "the median frame duration"},
		{"frames.p90_ms", LowerIsBetter, "the 90th percentile"},
		{"frames.p99_ms", LowerIsBetter, "the 99th percentile"},
		{"frames.max_ms", LowerIsBetter, "the longest frame"},
	}
}

// judgedFrame is a frame with its deadline.
type judgedFrame struct {
	*android.Frame
	budget Duration
	// due is when it should have begun.
	due trace.Nanos
	// kinds says why it was janky, and is "" if it was not.
	kinds string
	byApp bool
}

func (f judgedFrame) dur() Duration { return Duration(f.Span.Dur()) }

// lateness ranks frames: a quick frame that began late looks as bad as a slow one.
func (f judgedFrame) lateness() Duration { return Duration(f.Span.End-f.due) - f.budget }

func analyzeFrames(s *scope, out *section) *Frames {
	frames, budget := judgeFrames(s)
	if len(frames) == 0 {
		out.absent("the trace has no frames of the app; record with --preset frames while it draws")
		return nil
	}
	janky := slices.DeleteFunc(slices.Clone(frames), func(f judgedFrame) bool { return f.kinds == "" })
	result := &Frames{
		FromTimeline: slices.ContainsFunc(frames, func(f judgedFrame) bool { return len(f.Actual) > 0 }),
		Budget:       budget, FrameStats: frameStats(frames), Kinds: jankKinds(janky), Processes: framesByProcess(s, frames),
		Times: frameSeries("frames", frames), JankyTimes: frameSeries("janky frames", janky),
	}
	measureFrames(out, result, frames)
	b := newBlamer(s)
	for i, frame := range greatestFirst(janky, maxWorstFrames, judgedFrame.lateness) {
		result.Worst = append(result.Worst, b.frame(frame))
		if finding := b.frameFinding(frame, result.Worst[i]); i == 0 || i < 3 && finding.Severity != Low {
			out.find(finding)
		}
	}
	findJankShare(s, out, result, janky)
	return result
}

// judgeFrames returns the finished frames that the report covers, and their usual budget.
func judgeFrames(s *scope) (frames []judgedFrame, usual Duration) {
	var budgets []Duration
	all := s.frames()
	for i := range all {
		if all[i].Unfinished || !s.covers(all[i].Process) {
			continue
		}
		frame := judgedFrame{Frame: &all[i], due: all[i].Span.Start}
		if frame.Expected != trace.NoSlice && s.t.Slices.At(frame.Expected).Dur > 0 {
			expected := s.t.SliceSpan(frame.Expected)
			frame.budget, frame.due = Duration(expected.Dur()), min(frame.due, expected.Start)
			budgets = append(budgets, frame.budget)
		}
		frames = append(frames, frame)
	}
	if slices.Sort(budgets); len(budgets) > 0 {
		usual = percentile(budgets, 50)
	} else {
		usual = refreshPeriod(s.t)
	}
	for i := range frames {
		frame := &frames[i]
		frame.budget = cmp.Or(frame.budget, usual)
		if missed := frame.Jank & missedFrame; missed != 0 {
			frame.kinds, frame.byApp = missed.String(), missed&trace.JankByApp != 0
		} else if frame.Jank == 0 && frame.dur() > frame.budget {
			frame.kinds, frame.byApp = overBudget, true
		}
	}
	return frames, usual
}

// refreshPeriod is the usual time between the vsyncs that apps were sent, or that of 60 Hz.
func refreshPeriod(t *trace.Trace) Duration {
	var gaps []Duration
	for id, track := range t.Tracks {
		if !track.IsCounter || track.Name != "VSYNC-app" {
			continue
		}
		ticks := t.TrackCounters(trace.TrackID(id))
		for i := 1; i < len(ticks); i++ {
			// Vsyncs pause while nothing draws; displays run at 24 to 250 Hz.
			if gap := Duration(t.Counters.At(ticks[i]).TS - t.Counters.At(ticks[i-1]).TS); gap >= Second/250 && gap <= Second/24 {
				gaps = append(gaps, gap)
			}
		}
	}
	if slices.Sort(gaps); len(gaps) < 5 {
		return Second / 60
	}
	return percentile(gaps, 50)
}

func frameStats(frames []judgedFrame) FrameStats {
	stats := FrameStats{Count: len(frames)}
	durs := make([]Duration, len(frames))
	for i, frame := range frames {
		if durs[i] = frame.dur(); frame.kinds != "" {
			stats.Janky++
		}
	}
	slices.Sort(durs)
	stats.JankShare = Share(stats.Janky, stats.Count)
	stats.P50, stats.P90, stats.P99, stats.Max = percentile(durs, 50), percentile(durs, 90), percentile(durs, 99), percentile(durs, 100)
	return stats
}

func jankKinds(janky []judgedFrame) []JankKind {
	var kinds tally[string, JankKind]
	for _, frame := range janky {
		for name := range strings.SplitSeq(frame.kinds, ", ") {
			kind, _ := kinds.at(name)
			kind.Kind, kind.Count = name, kind.Count+1
		}
	}
	return greatestFirst(kinds.list(), len(kinds.rows), func(k JankKind) int { return k.Count })
}

func framesByProcess(s *scope, frames []judgedFrame) []ProcessFrames {
	var groups tally[trace.ProcessID, []judgedFrame]
	for _, frame := range frames {
		group, _ := groups.at(frame.Process)
		*group = append(*group, frame)
	}
	var processes []ProcessFrames
	for _, group := range groups.list() {
		processes = append(processes, ProcessFrames{s.processRef(group[0].Process), frameStats(group)})
	}
	return greatestFirst(processes, maxRows, func(p ProcessFrames) int { return p.Janky })
}

func frameSeries(name string, frames []judgedFrame) Series {
	return newSeries(name, "ms", len(frames), func(i int) Point { return Point{frames[i].Span.Start, frames[i].dur().Millis()} })
}

func measureFrames(out *section, result *Frames, frames []judgedFrame) {
	var byApp, frozen int
	for _, frame := range frames {
		if frame.byApp {
			byApp++
		}
		if frame.dur() >= frozenFrame {
			frozen++
		}
	}
	out.measure("frames.count", float64(result.Count))
	out.measure("frames.janky_count", float64(result.Janky))
	out.measure("frames.jank_pct", float64(result.JankShare))
	out.measure("frames.app_jank_pct", float64(Share(byApp, result.Count)))
	out.measure("frames.frozen_count", float64(frozen))
	out.measure("frames.p50_ms", result.P50.Millis())
	out.measure("frames.p90_ms", result.P90.Millis())
	out.measure("frames.p99_ms", result.P99.Millis())
	out.measure("frames.max_ms", result.Max.Millis())
}

// findJankShare reports jank that is a habit rather than an accident.
func findJankShare(s *scope, out *section, result *Frames, janky []judgedFrame) {
	const fewest = 5
	process := result.Processes[0]
	if process.Janky < fewest || process.JankShare < 5 {
		return
	}
	f := Finding{
		ID: "jank", Severity: Medium, Ts: s.t.Span.Start, Dur: s.info.Dur, Pid: process.Pid, Tid: process.Pid,
		Summary: fmt.Sprintf("%d of %s%s (%v) were janky; the slowest tenth took %v or more.",
			process.Janky, Count(process.Count, "frame"), s.of(process.ProcessRef), process.JankShare, process.P90),
		cost: Duration(process.Janky) * result.Budget,
	}
	own := slices.DeleteFunc(janky, func(j judgedFrame) bool { return s.processRef(j.Process) != process.ProcessRef })
	var kinds []string
	for _, kind := range jankKinds(own) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind.Kind, kind.Count))
	}
	byApp := len(slices.DeleteFunc(own, func(j judgedFrame) bool { return !j.byApp }))
	f.Causes = []string{fmt.Sprintf("The app itself was late with %d of them. By kind: %s.", byApp, joinAnd(kinds))}
	if byApp >= 4*fewest && Share(byApp, process.Count) >= 20 {
		f.Severity = High
	}
	if i := slices.IndexFunc(result.Worst, func(w Frame) bool { return w.Pid == process.Pid }); i >= 0 {
		f.Ts, f.Dur = result.Worst[i].Ts, result.Worst[i].Dur
	}
	out.find(f)
}
