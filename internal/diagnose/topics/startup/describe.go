package startup

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (s *Result) Describe(p *analysis.Page) {
	if first := s.Launches[0]; first.Unfinished {
		p.Tile("Startup", first.Dur.String(), "or more: it is unfinished")
	} else {
		p.Tile("Startup", first.Dur.String(), first.Type)
	}
	for i, launch := range doc.Top(p.Writer, s.Launches, 3) {
		facts := []string{fmt.Sprintf("%s at %s, %v", cmp.Or(launch.Type, "of unknown type"), p.At(launch.Ts), launch.Dur)}
		if launch.Unfinished {
			facts[0] += " and unfinished"
		}
		if launch.Unmarked {
			facts[0] += " from bindApplication"
		} else if launch.InitialDisplay != nil {
			facts = append(facts, fmt.Sprintf("initial display %v", *launch.InitialDisplay))
		}
		if launch.FullDisplay != nil {
			facts = append(facts, fmt.Sprintf("full display %v", *launch.FullDisplay))
		}
		if app := p.App; app == nil || len(app.Names) > 1 {
			facts[0] = nameOf(launch.Package, launch.User) + ", " + facts[0]
		}
		if i == 0 && s.Count > 1 {
			facts = append(facts, fmt.Sprintf("the first of %d", s.Count))
		}
		p.Heading("Startup", "%s", strings.Join(facts, "; "))
		if len(launch.Phases) > 0 && (i == 0 || p.Full) {
			describePhases(p, launch)
		}
		if p.Full {
			launch.Describe(p.Writer)
		}
		if loading := launch.Loading; p.Full && loading != nil {
			p.Subheading("From the first frame to full display: %v", loading.Dur)
			for _, work := range loading.Meanwhile {
				p.Sentence("Off the main thread: %s, %v", work.Name, work.Dur)
			}
			loading.Describe(p.Writer)
		}
	}
}

func describePhases(p *analysis.Page, launch Launch) {
	var texts []string
	marks := &doc.Marks{Axis: doc.Axis{Start: launch.Ts, Dur: launch.Dur}}
	for _, phase := range launch.Phases {
		texts = append(texts, fmt.Sprintf("%s %v", phase.Name, phase.Dur))
		marks.Rows = append(marks.Rows, doc.MarkRow{Label: phase.Name, Value: phase.Dur.String(), Colour: "series0", Bands: analysis.Bands(phase.spans)})
	}
	p.Add(doc.Paragraph{Text: "Phases: " + strings.Join(texts, ", "), Pictured: true})
	p.Illustrate(doc.Figure{Title: "Phases", Note: "time from the start of the launch", Marks: marks})
}
