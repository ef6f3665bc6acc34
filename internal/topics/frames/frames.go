// Package frames reports on how smoothly the app drew, and why frames were late.
package frames

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/analysis/blame"
	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/prose"
	"github.com/capture/capture/internal/series"
	"github.com/capture/capture/internal/tally"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "frames", Title: "Frames", Analyze: analyze,
		Needs:    trace.StateTable | trace.CounterTable,
		Findings: []analysis.FindingID{"slow_frame", "jank"},
		Metrics: metric.Watched(
			metric.Fact("frames.count", "frames drawn"),
			metric.Lower("frames.janky_count", "frames that were late or dropped"),
			metric.Lower("frames.jank_pct", "their share of all frames"),
			metric.Lower("frames.app_jank_pct", "the share of frames that were late through the app's own fault"),
			metric.Lower("frames.frozen_count", "frames that took 700 ms or more"),
			metric.Lower("frames.p50_ms", "the median frame duration"),
			metric.Lower("frames.p90_ms", "the 90th percentile"),
			metric.Lower("frames.p99_ms", "the 99th percentile"),
			metric.Lower("frames.max_ms", "the longest frame"),
		),
	}
}

// Result is how smoothly the app drew.
type Result struct {
	// FromTimeline says that SurfaceFlinger judged the frames. Otherwise a frame is janky when its
	// work outlasts Budget.
	FromTimeline bool `json:"from_timeline"`
	// Budget is the time that a frame was usually given.
	Budget units.Duration `json:"budget_ms"`
	FrameStats
	// Kinds count the janky frames by reason, commonest first. A frame may have several.
	Kinds []JankKind `json:"jank_kinds,omitempty"`
	// Processes are those that drew, the most janky first.
	Processes []ProcessFrames `json:"processes"`
	// Worst are the slowest janky frames, slowest first.
	Worst []Frame `json:"worst,omitempty"`
	// Times has every frame's duration in ms, and JankyTimes those of the janky ones.
	Times      series.Series `json:"-"`
	JankyTimes series.Series `json:"-"`
}

// FrameStats sums up a set of frames.
type FrameStats struct {
	Count     int            `json:"count"`
	Janky     int            `json:"janky"`
	JankShare units.Percent  `json:"jank_pct"`
	P50       units.Duration `json:"p50_ms"`
	P90       units.Duration `json:"p90_ms"`
	P99       units.Duration `json:"p99_ms"`
	Max       units.Duration `json:"max_ms"`
}

// ProcessFrames sums up one process's frames.
type ProcessFrames struct {
	analysis.ProcessRef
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
	// missedFrame is the kinds of jank that a user sees. Buffer stuffing only adds latency.
	missedFrame = trace.JankByApp | trace.JankBySurfaceFlinger | trace.JankDropped
	// overBudget is the kind of jank of a frame that SurfaceFlinger did not judge.
	overBudget = "Over Budget"
)

// judgedFrame is a frame with its deadline.
type judgedFrame struct {
	*android.Frame
	budget units.Duration
	// due is when it should have begun.
	due trace.Nanos
	// kinds says why it was janky, and is "" if it was not.
	kinds string
	byApp bool
}

func (f judgedFrame) dur() units.Duration { return units.Duration(f.Span.Dur()) }

// lateness ranks frames: a quick frame that began late looks as bad as a slow one.
func (f judgedFrame) lateness() units.Duration { return units.Duration(f.Span.End-f.due) - f.budget }

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	frames, budget := judgeFrames(s)
	if len(frames) == 0 {
		out.Absent("the trace has no frames of the app; record with --preset frames while it draws")
		return nil
	}
	janky := slices.DeleteFunc(slices.Clone(frames), func(f judgedFrame) bool { return f.kinds == "" })
	result := &Result{
		FromTimeline: slices.ContainsFunc(frames, func(f judgedFrame) bool { return len(f.Actual) > 0 }),
		Budget:       budget, FrameStats: frameStats(frames), Kinds: jankKinds(janky), Processes: framesByProcess(s, frames),
		Times: frameSeries("frames", frames), JankyTimes: frameSeries("janky frames", janky),
	}
	measureFrames(out, result, frames)
	b := blame.New(s)
	for i, frame := range tally.GreatestFirst(janky, maxWorstFrames, judgedFrame.lateness) {
		result.Worst = append(result.Worst, explainFrame(b, frame))
		if finding := frameFinding(b, frame, result.Worst[i]); i == 0 || i < 3 && finding.Severity != analysis.Low {
			out.Find(finding)
		}
	}
	findJankShare(s, out, result, janky)
	return result
}

// judgeFrames returns the finished frames that the report covers, and their usual budget.
func judgeFrames(s *analysis.Scope) (frames []judgedFrame, usual units.Duration) {
	var budgets []units.Duration
	all := s.Frames()
	for i := range all {
		if all[i].Unfinished || !s.Covers(all[i].Process) {
			continue
		}
		frame := judgedFrame{Frame: &all[i], due: all[i].Span.Start}
		if frame.Expected != trace.NoSlice && s.Trace.Slices.At(frame.Expected).Dur > 0 {
			expected := s.Trace.SliceSpan(frame.Expected)
			frame.budget, frame.due = units.Duration(expected.Dur()), min(frame.due, expected.Start)
			budgets = append(budgets, frame.budget)
		}
		frames = append(frames, frame)
	}
	slices.Sort(budgets)
	if len(budgets) > 0 {
		usual = tally.Percentile(budgets, 50)
	} else {
		usual = refreshPeriod(s.Trace)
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
func refreshPeriod(t *trace.Trace) units.Duration {
	var gaps []units.Duration
	for id, track := range t.Tracks {
		if !track.IsCounter || track.Name != "VSYNC-app" {
			continue
		}
		ticks := t.TrackCounters(trace.TrackID(id))
		for i := 1; i < len(ticks); i++ {
			// Vsyncs pause while nothing draws; displays run at 24 to 250 Hz.
			gap := units.Duration(t.Counters.At(ticks[i]).TS - t.Counters.At(ticks[i-1]).TS)
			if gap >= units.Second/250 && gap <= units.Second/24 {
				gaps = append(gaps, gap)
			}
		}
	}
	slices.Sort(gaps)
	if len(gaps) < 5 {
		return units.Second / 60
	}
	return tally.Percentile(gaps, 50)
}

func frameStats(frames []judgedFrame) FrameStats {
	stats := FrameStats{Count: len(frames)}
	durs := make([]units.Duration, len(frames))
	for i, frame := range frames {
		durs[i] = frame.dur()
		if frame.kinds != "" {
			stats.Janky++
		}
	}
	slices.Sort(durs)
	stats.JankShare = units.Share(stats.Janky, stats.Count)
	stats.P50, stats.P90 = tally.Percentile(durs, 50), tally.Percentile(durs, 90)
	stats.P99, stats.Max = tally.Percentile(durs, 99), tally.Percentile(durs, 100)
	return stats
}

func jankKinds(janky []judgedFrame) []JankKind {
	var kinds tally.ByKey[string, JankKind]
	for _, frame := range janky {
		for name := range strings.SplitSeq(frame.kinds, ", ") {
			kind, _ := kinds.At(name)
			kind.Kind, kind.Count = name, kind.Count+1
		}
	}
	return tally.GreatestFirst(kinds.List(), len(kinds.Rows), func(k JankKind) int { return k.Count })
}

func framesByProcess(s *analysis.Scope, frames []judgedFrame) []ProcessFrames {
	var groups tally.ByKey[trace.ProcessID, []judgedFrame]
	for _, frame := range frames {
		group, _ := groups.At(frame.Process)
		*group = append(*group, frame)
	}
	var processes []ProcessFrames
	for _, group := range groups.List() {
		processes = append(processes, ProcessFrames{s.ProcessRef(group[0].Process), frameStats(group)})
	}
	return tally.GreatestFirst(processes, analysis.MaxRows, func(p ProcessFrames) int { return p.Janky })
}

func frameSeries(name string, frames []judgedFrame) series.Series {
	return series.New(name, "ms", len(frames), func(i int) series.Point {
		return series.Point{Ts: frames[i].Span.Start, Value: frames[i].dur().Millis()}
	})
}

func measureFrames(out *analysis.Output, result *Result, frames []judgedFrame) {
	var byApp, frozen int
	for _, frame := range frames {
		if frame.byApp {
			byApp++
		}
		if frame.dur() >= analysis.FrozenFrame {
			frozen++
		}
	}
	out.Measure("frames.count", float64(result.Count))
	out.Measure("frames.janky_count", float64(result.Janky))
	out.Measure("frames.jank_pct", float64(result.JankShare))
	out.Measure("frames.app_jank_pct", float64(units.Share(byApp, result.Count)))
	out.Measure("frames.frozen_count", float64(frozen))
	out.Measure("frames.p50_ms", result.P50.Millis())
	out.Measure("frames.p90_ms", result.P90.Millis())
	out.Measure("frames.p99_ms", result.P99.Millis())
	out.Measure("frames.max_ms", result.Max.Millis())
}

// findJankShare reports jank that is a habit rather than an accident.
func findJankShare(s *analysis.Scope, out *analysis.Output, result *Result, janky []judgedFrame) {
	const fewest = 5
	process := result.Processes[0]
	if process.Janky < fewest || process.JankShare < 5 {
		return
	}
	f := analysis.Finding{
		ID: "jank", Severity: analysis.Medium, Ts: s.Window.Start, Dur: s.Length(), Pid: process.Pid, Tid: process.Pid,
		Summary: fmt.Sprintf("%d of %s%s (%v) were janky; the slowest tenth took %v or more.",
			process.Janky, units.Count(process.Count, "frame"), s.Of(process.ProcessRef), process.JankShare, process.P90),
		Cost: units.Duration(process.Janky) * result.Budget,
	}
	own := slices.DeleteFunc(janky, func(j judgedFrame) bool { return s.ProcessRef(j.Process) != process.ProcessRef })
	var kinds []string
	for _, kind := range jankKinds(own) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind.Kind, kind.Count))
	}
	byApp := len(slices.DeleteFunc(own, func(j judgedFrame) bool { return !j.byApp }))
	f.Causes = []string{fmt.Sprintf("The app itself was late with %d of them. By kind: %s.", byApp, prose.JoinAnd(kinds))}
	if byApp >= 4*fewest && units.Share(byApp, process.Count) >= 20 {
		f.Severity = analysis.High
	}
	if i := slices.IndexFunc(result.Worst, func(w Frame) bool { return w.Pid == process.Pid }); i >= 0 {
		f.Ts, f.Dur = result.Worst[i].Ts, result.Worst[i].Dur
	}
	out.Find(f)
}
