package page

import (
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
	Number                                 int
	Anchor, Severity, Summary, Table, Link string
	Causes                                 []string
	Picture                                *picture
}

func (limit limits) findings(from doc.Findings) *findings {
	limit = limit.atLeast(20)
	f := &findings{None: pageText(from.None), Overview: newMarks(from.Overview, limit)}
	for i, item := range tally.First(from.Items, limit.rows) {
		c := card{
			Number: i + 1, Anchor: doc.FindingAnchor(i + 1), Severity: item.Severity, Summary: pageText(item.Summary),
			Table: item.Table, Link: item.Link, Causes: pageTexts(item.Causes), Picture: limit.picture(item.Picture),
		}
		c.Picture.Anchor = c.Anchor + "-timeline"
		f.Cards = append(f.Cards, c)
	}
	f.LeftOut = from.LeftOut + len(from.Items) - len(f.Cards)
	return f
}
