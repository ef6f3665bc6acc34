package page

import (
	"html/template"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/render/doc"
)

type findings struct {
	Overview *marks
	Cards    []card
	LeftOut  int
	None     string
}

// card is one finding.
type card struct {
	Number                                   int
	Anchor, Severity, Summary, Chapter, Link string
	Causes                                   []string
	Timeline                                 template.JS
	// TimelineLeftOut says that there was no room for it.
	TimelineLeftOut bool
}

// findings gives the room for timelines to the worst first.
func (limit rowLimit) findings(from doc.Findings) *findings {
	room := 2000 * int(limit)
	limit = max(limit, 20)
	f := &findings{None: pageText(from.None), Overview: newMarks(from.Overview, limit)}
	for i, item := range tally.First(from.Items, int(limit)) {
		c := card{
			Number: i + 1, Anchor: doc.FindingAnchor(i + 1), Severity: item.Severity, Summary: pageText(item.Summary),
			Chapter: item.Chapter, Link: item.Link, Causes: pageTexts(item.Causes),
		}
		if len(item.Moments) > 0 {
			data := timelineData(item.Moments, from.TraceStart)
			if c.TimelineLeftOut = len(data) > room; !c.TimelineLeftOut {
				c.Timeline, room = data, room-len(data)
			}
		}
		f.Cards = append(f.Cards, c)
	}
	f.LeftOut = from.LeftOut + len(from.Items) - len(f.Cards)
	return f
}
