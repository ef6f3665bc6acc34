// Package explain answers a second question about a trace: where the time of one finding, frame, slice or thread went.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/present"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/frames"
	"github.com/capture/capture/internal/explore/viewer"
	"github.com/capture/capture/internal/model/trace"
)

// Request says what to explain. Finding, Frame and Slice exclude one another, and Thread may narrow Slice.
// Without any it is the main thread in the window or, if there is no window, the first finding.
type Request struct {
	present.Request
	// Finding counts from 1.
	Finding       int
	Frame         trace.Moment
	Slice, Thread string
	// Depth, unless 0, is how many levels of the tree to give.
	Depth int
	// Draws asks for a timeline, and Opens for a View. Each follows the path again.
	Draws, Opens bool
}

// Explanation is the answer. It keeps no reference to the trace.
type Explanation struct {
	// Report has the verdict. It has results only if a finding was asked for.
	Report *analysis.Report
	// Finding has the tree, unless the trace cannot show one.
	Finding finding.Finding
	// View shows the same moment in the Perfetto UI.
	View viewer.View

	subject subject
	depth   int
}

// subject is what was asked about.
type subject struct {
	// title names the top of the tree.
	title string
	// worst is nil unless there are several occasions. isolate has the flags that choose it alone.
	worst   *occasion
	isolate []string
}

type occasion struct {
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	Tid int            `json:"tid,omitempty"`
}

// File explains something in the trace in a file. A request that the trace cannot meet is the user's error.
func File(ctx context.Context, file string, r Request) (*Explanation, error) {
	if r.Finding == 0 && !r.Frame.IsSet() && r.Slice == "" && r.Thread == "" {
		if r.Thread = cause.MainThread; r.Window == (trace.Window{}) {
			r.Finding, r.Thread = 1, ""
		}
	}
	e, run := &Explanation{depth: r.Depth}, analysis.Topics{}
	if r.Finding > 0 {
		run = topics.All()
	}
	var fault, bug error
	r.Needs, r.Inspect = topics.WithDeadlines().Needs(), func(s *analysis.Scope, report *analysis.Report) {
		if report.WindowFault == nil {
			bug = analysis.Contain(func() { fault = e.answer(s, report, r) })
		}
	}
	var err error
	if e.Report, err = r.Analyze(ctx, run, file); err != nil {
		return nil, err
	}
	return e, cmp.Or(bug, exit.With(exit.Usage, fault))
}

func (e *Explanation) answer(s *analysis.Scope, report *analysis.Report, r Request) (err error) {
	if r.Finding > 0 {
		e.Finding, e.subject, err = findingOf(s, report, r.Finding)
	} else {
		e.Finding, e.subject, err = r.ask(s)
	}
	if err != nil {
		return err
	}
	if r.Opens {
		e.View = viewer.ViewOf(s, report, &e.Finding)
	}
	if r.Draws {
		if r.Finding == 0 {
			s.Lanes = []analysis.LaneMaker{frames.Lane(s)}
		}
		e.Finding.Picture = timeline.PictureOf(s, &e.Finding, e.view(), timeline.Alone)
	}
	return nil
}

func findingOf(s *analysis.Scope, report *analysis.Report, number int) (finding.Finding, subject, error) {
	if number > len(report.Findings) {
		var offers []suggest.Offer
		for i, f := range report.Findings {
			offers = append(offers, suggest.Offer{Words: []string{"--finding", strconv.Itoa(i + 1)}, Detail: f.Summary})
		}
		problem := "the report has " + units.Count(len(offers), "finding")
		if len(offers) == 0 {
			problem = "the report has no finding; name a --frame, a --slice or a --thread"
		}
		return finding.Finding{}, subject{}, suggest.Choose(problem, offers)
	}
	f := report.Findings[number-1]
	asked := subject{title: fmt.Sprintf("finding %d (%s)", number, f.ID)}
	if f.Tree != nil && f.Tree.Count > 1 {
		asked.worst = &occasion{Ts: f.Worst.Start, Dur: units.Duration(f.Worst.Dur()), Tid: f.Tid}
		asked.isolate = append([]string{"--thread", strconv.Itoa(f.Tid)}, windowFlags(s, f.Worst)...)
		if f.Topic == string(frames.Topic().Name) {
			asked.isolate = []string{"--frame", s.Moment(f.Worst.Start), "--app", f.Tree.Process}
		}
	}
	return f, asked, nil
}

// ask follows a frame, a slice or a thread.
func (r Request) ask(s *analysis.Scope) (f finding.Finding, asked subject, err error) {
	var episode *finding.Episode
	switch {
	case r.Frame.IsSet():
		asked.title = "the frame, from its vsync"
		episode, err = frames.EpisodeAt(s, r.Frame.Timestamp(s.Trace.Span.Start))
	case r.Slice != "":
		episode, asked, err = sliceEpisode(s, r.Slice, r.Thread)
	default:
		episode, asked, err = threadEpisode(s, r.Thread)
	}
	if err != nil {
		return f, asked, err
	}
	f = s.Diagnoser.Answer(episode)
	if r.Slice != "" && f.Tree != nil {
		// The slice is the top, unless it only marks a wait or ran on threads of several names.
		if only := f.Tree.Children[0]; only.Time == f.Tree.Time && only.Kind == cause.Slice && only.Name == asked.title {
			f.Tree = only
		}
		f.Tree.Name, f.Tree.Count = asked.title, len(episode.Legs)
	}
	return f, asked, nil
}

// windowFlags rounds inwards, so that the window touches no neighbour.
func windowFlags(s *analysis.Scope, span trace.Span) []string {
	return []string{"--from", s.Moment(span.Start + int64(units.Microsecond) - 1), "--to", s.Moment(span.End)}
}
