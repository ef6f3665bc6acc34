package page

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/render/doc"
)

// limits bound a page.
type limits struct {
	// rows is the most that a table may have. Other sizes are scaled to match.
	rows int
	// pictureBytes is what the pictures so far have left of their room.
	pictureBytes *int
}

func limitsOf(rows int) limits { return limits{rows, new(3000 * rows)} }

func (limit limits) atLeast(rows int) limits {
	return limits{max(limit.rows, rows), limit.pictureBytes}
}

type section struct {
	Title, Summary string
	Figures        []figure
	Groups         []*group
}

type group struct {
	Title, Anchor string
	// Split, if not nil, is drawn by the title.
	Split *bar
	// Legend explains the bars of a section's groups, before the first of them.
	Legend []doc.Key
	Open   bool
	Blocks []*block
}

func leftOut(count int) string {
	return fmt.Sprintf("%s more are left out to keep this page small; capture analyze --verbose prints them.", units.Number(count))
}

// sections lays out one chapter. Of its groups that may be folded, only the first few are open.
func (limit limits) sections(all []*doc.Section) []*section {
	const mostUnfolded = 3
	var sections []*section
	foldable := 0
	for _, from := range tally.First(all, max(2, limit.rows/10)) {
		s := &section{Title: pageText(from.Title), Summary: pageText(from.Summary)}
		for _, f := range from.Figures {
			s.Figures = append(s.Figures, limit.figure(f))
		}
		for _, source := range from.Groups {
			g := limit.group(source)
			if source.Fold == doc.FoldIfMany && g.Title != "" && len(g.Blocks) > 0 {
				foldable++
				g.Open = foldable <= mostUnfolded
			}
			s.Groups = append(s.Groups, g)
		}
		s.scaleBars()
		sections = append(sections, s)
	}
	if more := len(all) - len(sections); more > 0 {
		sections = append(sections, &section{Summary: leftOut(more)})
	}
	return sections
}

func (limit limits) group(from *doc.Group) *group {
	g := &group{
		Title: pageText(strings.TrimSuffix(from.Title, ":")), Anchor: from.Anchor,
		Open: from.Fold == doc.Unfolded, Blocks: limit.blocks(from.Blocks),
	}
	for _, b := range from.Blocks {
		if split, ok := b.(doc.Split); ok {
			g.Split = newBar(split.Bar)
		}
	}
	return g
}

// scaleBars gives the bars by a section's subheadings one scale and one legend.
func (s *section) scaleBars() {
	var bars []*bar
	for _, group := range s.Groups {
		if group.Split == nil || group.Title == "" {
			continue
		}
		if len(bars) == 0 {
			group.Legend = group.Split.keys
		}
		bars = append(bars, group.Split)
	}
	shareScale(bars)
}
