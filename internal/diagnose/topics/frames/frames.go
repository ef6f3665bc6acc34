// Package frames reports on how smoothly the app drew, and why frames were late.
package frames

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

var (
	meanFrame = metric.Subject{Name: "frames", Noun: "the mean frame"}
	slowFrame = metric.Subject{Name: "slow_frames", Noun: "a frame of the slowest tenth"}
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "frames", Title: "Frames", Analyze: analyze,
		Needs: path.Needs,
		// Analyze runs without frames too, to say why a Flutter app has none.
		Further: map[string]evidence.Kinds{"*": evidence.Frames},
		Findings: finding.Catalogue{
			"slow_frame": "a late frame, timed from its vsync; medium from 50 ms, high from 200 ms",
			"jank":       "five late frames with one cause; medium from 5% of all, high from 20 that are 20%",
		},
		Formats: []trace.Format{trace.JSONFormat},
		Metrics: metric.Catalogue{
			metric.Fact("frames.count", "frames drawn"),
			metric.Lower("frames.janky_count", "frames that were late or dropped").Of(slowFrame),
			metric.Lower("frames.jank_pct", "their share of all frames").Of(slowFrame),
			metric.Lower("frames.app_jank_pct", "the share of frames that were late through the app's own fault").Of(slowFrame),
			metric.Lower("frames.frozen_count", "frames that took 700 ms or more").Of(slowFrame),
			metric.Higher("frames.fps", "frames a second, while the app was drawing").Of(meanFrame),
			metric.Lower("frames.p50_ms", "percentiles of the frames' durations").Of(meanFrame),
			metric.Lower("frames.p90_ms", "percentiles of the frames' durations").Of(slowFrame),
			metric.Lower("frames.p99_ms", "percentiles of the frames' durations").Of(slowFrame),
			metric.Lower("frames.max_ms", "the longest frame").Of(slowFrame),
		},
	}
}

// Result is how smoothly the app drew.
type Result struct {
	// FromTimeline says that SurfaceFlinger judged the frames. Otherwise a frame is janky when its
	// work outlasts Budget.
	FromTimeline bool `json:"from_timeline"`
	// Engine is what drew most frames, unless views did.
	Engine android.Engine `json:"engine,omitempty"`
	// Budget is the time that a frame was usually given.
	Budget units.Duration `json:"budget_ms"`
	// Count includes the Untimed frames, which the other figures leave out.
	FrameStats
	// FPS is nil if the app never drew for long.
	FPS     *float64 `json:"fps,omitempty"`
	Untimed *Untimed `json:"untimed,omitempty"`
	// Kinds count the janky frames by reason, commonest first. A frame may have several.
	Kinds []JankKind `json:"jank_kinds,omitempty"`
	// Processes are those that drew, the most janky first.
	Processes []ProcessFrames `json:"processes"`
	// Causes group the janky frames by what made them late, the costliest first.
	Causes []JankCause `json:"causes,omitempty"`
	// Worst are the slowest janky frames, slowest first.
	Worst []Frame `json:"worst,omitempty"`
	// Times has every frame's duration in ms, and JankyTimes those of the janky ones.
	Times      series.Series `json:"-"`
	JankyTimes series.Series `json:"-"`

	// late has the frames of JankyTimes, the latest first, if a page is to show them.
	late []*lateFrame
	// rules are those of the engines whose frames the timeline did not judge, the busiest first.
	rules []rule

	lacksFlutterMarks bool
}

// Caveat implements analysis.Caveated.
func (f *Result) Caveat() string {
	if f.lacksFlutterMarks {
		return "The frames are not Flutter's own, since " + noFlutterMarks + "."
	}
	return ""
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

// maxWorstFrames bounds the frames that get a breakdown.
const maxWorstFrames = 10

const noFlutterMarks = "Flutter wrote no marks: it looks for tracing only when its engine starts, " +
	"so record a profile build with --launch cold"

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	frames, budget := judgeFrames(s)
	untimed := untimedFrames(s)
	lacksMarks := s.App != nil && android.LacksFlutterMarks(s.Trace, s.Events, s.Processes)
	switch isUntimed := untimed.outweighs(len(frames)); {
	case lacksMarks && (isUntimed || len(frames) == 0):
		return withhold(out, noFlutterMarks)
	case isUntimed:
		return withhold(out, untimed.clause(len(frames)+untimed.Count))
	case len(frames) == 0:
		noneDrawn := s.Evidence.Lacks("the app drew no frame that the trace shows", evidence.Frames|evidence.Slices)
		out.Absent(cmp.Or(s.Evidence.WhyNot(evidence.Frames), noneDrawn))
		return nil
	}
	rules := rulesOf(frames)
	janky := slices.DeleteFunc(slices.Clone(frames), func(f judgedFrame) bool { return f.kinds == "" })
	result := &Result{
		FromTimeline: slices.ContainsFunc(frames, func(f judgedFrame) bool { return len(f.Actual) > 0 }),
		Engine:       rules[0].engine, Budget: budget, FrameStats: frameStats(frames),
		Kinds: jankKinds(janky), Processes: framesByProcess(s, frames),
		Times: frameSeries("frames", frames), JankyTimes: frameSeries("janky frames", janky),
	}
	isTimelines := func(r rule) bool { return r.engine == android.Views && result.FromTimeline }
	result.rules = slices.DeleteFunc(rules, isTimelines)
	result.lacksFlutterMarks = lacksMarks
	if untimed.Count > 0 {
		result.Untimed = &untimed
		result.Count += untimed.Count
	}
	measureFrames(out, result, frames)
	result.measureRate(out, frames)
	outline(s.Trace, out, frames)
	out.Draw(laneOf(frames))
	for i, frame := range tally.GreatestFirst(janky, maxWorstFrames, judgedFrame.lateness) {
		result.Worst = append(result.Worst, frame.describe(s, i, frames))
	}
	result.explain(s, out, frames)
	out.Itemize(func() []*finding.Finding { return result.itemize(s, frames, janky) })
	return result
}

func withhold(out *analysis.Output, reason string) analysis.Withheld {
	out.Absent(reason)
	return analysis.Withheld("Frames were not measured, since " + reason + ".")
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
	return series.New(name, "ms", len(frames), func(i int) series.Point { return frames[i].point() })
}

func (f judgedFrame) point() series.Point {
	return series.Point{Ts: f.Span.Start, Value: f.dur().Millis()}
}

func measureFrames(out *analysis.Output, result *Result, frames []judgedFrame) {
	var byApp, frozen int
	for _, frame := range frames {
		if frame.byApp {
			byApp++
		}
		if frame.dur() >= finding.FrozenFrame {
			frozen++
		}
	}
	out.Measure("frames.count", float64(result.Count))
	out.Measure("frames.janky_count", float64(result.Janky))
	out.Measure("frames.jank_pct", float64(result.JankShare))
	out.Measure("frames.app_jank_pct", float64(units.Share(byApp, len(frames))))
	out.Measure("frames.frozen_count", float64(frozen))
	out.Measure("frames.p50_ms", result.P50.Millis())
	out.Measure("frames.p90_ms", result.P90.Millis())
	out.Measure("frames.p99_ms", result.P99.Millis())
	out.Measure("frames.max_ms", result.Max.Millis())
}
