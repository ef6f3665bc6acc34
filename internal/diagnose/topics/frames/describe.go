package frames

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/android"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (f *Result) Describe(p *analysis.Page) {
	var kinds []string
	for _, kind := range f.Kinds {
		kinds = append(kinds, fmt.Sprintf("%d %s", kind.Count, strings.TrimSuffix(kind.Kind, " Missed")))
	}
	jank := "none janky"
	if f.Janky > 0 {
		jank = fmt.Sprintf("%s janky (%v: %s)", units.Number(f.Janky), f.JankShare, strings.Join(kinds, ", "))
	}
	drawn := units.Number(f.Count) + " drawn"
	if f.FPS != nil {
		drawn += fmt.Sprintf(" at %.0f fps", *f.FPS)
	}
	p.Heading("Frames", "%s, %s; p50 %v, p90 %v, p99 %v", drawn, jank, f.P50, f.P90, f.P99)
	p.Tile("Janky frames", f.JankShare.String(), units.Number(f.Janky)+" of "+units.Number(f.Count))
	p.Tile("Frame time, p99", f.P99.String(), "p50 "+f.P50.String())
	p.Illustrate(f.chart(p.Axis()))
	for _, r := range f.rules {
		p.Sentence("%s", r.sentence())
	}
	if f.Untimed != nil {
		p.Sentence("%s.", prose.Capital(f.Untimed.clause(f.Count)))
	}
	if len(f.Processes) > 1 {
		headers := []string{">frames", ">janky", ">p50", ">p90", ">p99", ">max", "process"}
		p.Add(doc.NewTable(doc.Top(p.Writer, f.Processes, 3), headers, func(s ProcessFrames) []string {
			return []string{units.Number(s.Count), units.Number(s.Janky), s.P50.String(), s.P90.String(), s.P99.String(), s.Max.String(), s.ProcessLabel()}
		}))
	}
	if !p.Full && len(f.Processes) == 1 {
		headers := slices.Concat([]string{">at", ">frame", ">began late"}, breakdown.StateHeaders(), []string{"most time in"})
		p.Add(doc.NewTable(doc.Top(p.Writer, f.Worst, 3), headers, func(w Frame) []string {
			return append(append([]string{p.At(w.Ts), w.Dur.String(), w.Late.String()}, breakdown.StateCells(w.States)...), w.Culprit())
		}))
	}
	if p.Full {
		p.Add(doc.NewTable(f.Causes, []string{">janky", ">late in all", ">each", ">when smooth", ">first at", "cause"}, func(c JankCause) []string {
			return []string{units.Number(c.Count), c.Late.String(), units.Optional(c.Each), units.Optional(c.Smooth), p.At(c.Ts), p.In(c.Process, c.Cause)}
		}))
		f.describeEach(p)
	}
}

// describeEach gives text the worst frames, and a page all that the chart has.
func (f *Result) describeEach(p *analysis.Page) {
	if !p.IsHTML || len(f.late) == 0 {
		for _, frame := range f.Worst {
			describeFrame(p, frame)
			frame.own.Describe(p.Writer)
		}
		return
	}
	if more := f.Janky - len(f.late); more > 0 {
		p.Sentence("The chart has no room for %s; capture explain --frame TIME shows any.", units.Count(more, "more janky frame"))
	}
	for i, frame := range f.late {
		describeFrame(p, frame.Frame)
		if i < len(f.Worst) {
			frame.own.Describe(p.Writer)
		} else {
			frame.own.DescribeStates(p.Writer)
		}
		p.Add(frame.told.Picture)
		p.Group().Anchor = frame.anchor
	}
}

func (r rule) sentence() string {
	switch r.engine {
	case android.Flutter:
		return fmt.Sprintf("A frame of Flutter's is janky when its UI or raster thread takes over %v.", r.budget)
	case android.Surface:
		return fmt.Sprintf("A buffer that an app queues itself is janky when it misses its %v by half a refresh.",
			r.budget)
	}
	return fmt.Sprintf("With no frame timeline, a frame is janky when it ends over one refresh, usually %v, after its vsync.",
		r.budget)
}

func describeFrame(p *analysis.Page, f Frame) {
	late := f.Late
	if f.Delay != nil {
		late = max(late, *f.Delay)
	}
	took := f.Dur.String()
	if late >= leastLate {
		took = fmt.Sprintf("began %v late, then took %v,", late, f.Late+f.Dur-late)
	}
	p.Subheading("%s at %s: %s with a budget of %v (%s)", p.In(f.Process, "Frame"), p.At(f.Ts), took, f.Budget, f.Jank)
	if f.UIThread != nil {
		p.Sentence("From its vsync: %v until it began, %v on the UI thread, %v on the render thread, %v after drawing",
			*f.Delay, *f.UIThread, *f.RenderThread, *f.AfterDraw)
	}
	if f.before != "" {
		p.Sentence("Until it began, most time went to %s. The states and slices are those from then on.", f.before)
	} else if late >= leastLate {
		p.Sentence("The states and slices are those from when it began.")
	}
}

func (f *Result) chart(axis doc.Axis) doc.Figure {
	chart := &doc.Chart{Axis: axis, Unit: "ms", Lines: []doc.Line{{Series: f.Times, Colour: "calm", Shape: doc.Stems}}}
	figure := doc.Figure{Title: "Frame times", Chart: chart, Legend: []doc.Key{{Colour: "calm", Name: "frame"}}}
	chart.Limit = &doc.Limit{Value: f.Budget.Millis(), Label: "usual budget " + f.Budget.String()}
	if f.Max > 12*f.Budget {
		chart.SquareRoot, figure.Note = true, "square-root scale"
	}
	if len(f.JankyTimes.Points) > 0 {
		chart.Lines = append(chart.Lines, doc.Line{Series: f.JankyTimes, Colour: "alarm", Shape: doc.Stems, Anchors: f.anchors()})
		figure.Legend = append(figure.Legend, doc.Key{Colour: "alarm", Name: "janky"})
	}
	if f.timed() > len(f.Times.Points) {
		figure.Note = cmp.Or(figure.Note, "linear scale") + "; the fastest and slowest of neighbouring frames"
	}
	return figure
}
