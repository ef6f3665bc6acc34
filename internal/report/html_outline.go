package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/safetext"
)

// outline records what the text report's topics write, as structure rather than layout. The HTML
// report is built from it, so the two cannot disagree.
type outline struct {
	parts []*part
}

// part is a heading and what follows it.
type part struct {
	Title, Summary string
	Figures        []figure
	Groups         []*group
}

// group is a subheading and what follows it. The first of a part may have no title.
type group struct {
	Title string
	// States, if not nil, is how the span that the group is about splits by thread state.
	States *bar
	// FirstBar marks the first subheading of its part that has States.
	FirstBar, Open bool
	Blocks         []*block
}

// block is one of a sentence, a list and a table.
type block struct {
	Text    string
	Items   []listItem
	Columns []tableColumn
	Rows    [][]string
	// More says how many items or rows were cut.
	More string
}

type listItem struct{ Label, Text string }

type tableColumn struct {
	Title string
	Kind  columnKind
}

// columnKind is a class of the style sheet.
type columnKind string

func columnKindOf(numeric bool, widest int) columnKind {
	switch {
	case numeric:
		return "n"
	case widest > 30:
		return "long"
	}
	return "short"
}

func (o *outline) heading(title, summary string) {
	o.parts = append(o.parts, &part{Title: pageText(title), Summary: pageText(summary)})
}

func (o *outline) subheading(title string) {
	last := o.lastPart()
	last.Groups = append(last.Groups, &group{Title: pageText(strings.TrimSuffix(title, ":")), Open: true})
}

// states folds a group up: its bar says enough until the reader asks for more.
func (o *outline) states(states *analysis.States) {
	last := o.lastGroup()
	last.Open = false
	if states != nil && states.Total() > 0 {
		last.States = stateBar(*states)
	}
}

// paragraph takes a lead that is a dash, a label, or deeper than the usual indent as a list item.
func (o *outline) paragraph(lead, text string) {
	last := o.lastGroup()
	text, dashed := strings.CutPrefix(text, "- ")
	if !dashed && (lead == "" || lead == indent) {
		last.Blocks = append(last.Blocks, &block{Text: pageText(text)})
		return
	}
	if len(last.Blocks) == 0 || last.Blocks[len(last.Blocks)-1].Items == nil {
		last.Blocks = append(last.Blocks, &block{})
	}
	list := last.Blocks[len(last.Blocks)-1]
	list.Items = append(list.Items, listItem{pageText(strings.Trim(lead, " -")), pageText(text)})
}

func (o *outline) table(headers []string, rows [][]string) {
	table := &block{Rows: make([][]string, len(rows))}
	for i, header := range headers {
		widest := 0
		for _, row := range rows {
			widest = max(widest, len(row[i]))
		}
		if widest == 0 {
			continue
		}
		title, numeric := strings.CutPrefix(header, ">")
		table.Columns = append(table.Columns, tableColumn{pageText(title), columnKindOf(numeric, widest)})
		for n, row := range rows {
			table.Rows[n] = append(table.Rows[n], pageText(row[i]))
		}
	}
	last := o.lastGroup()
	last.Blocks = append(last.Blocks, table)
}

func (o *outline) lastPart() *part {
	if len(o.parts) == 0 {
		o.heading("", "")
	}
	return o.parts[len(o.parts)-1]
}

func (o *outline) lastGroup() *group {
	last := o.lastPart()
	if len(last.Groups) == 0 {
		last.Groups = append(last.Groups, &group{})
	}
	return last.Groups[len(last.Groups)-1]
}

// cut keeps at most limit rows or items of each block, and a number of parts to match. It folds
// up all but the first few subheadings.
func (o *outline) cut(limit int) {
	more := func(n int) string {
		return fmt.Sprintf("%s more are left out to keep this page small; capture analyze --verbose prints them.", number(n))
	}
	if parts := max(2, limit/10); len(o.parts) > parts {
		left := len(o.parts) - parts
		o.parts = o.parts[:parts]
		o.heading("", more(left))
	}
	const mostUnfolded = 3
	unfolded := 0
	for _, part := range o.parts {
		for _, group := range part.Groups {
			if group.Open && len(group.Blocks) > 0 {
				unfolded++
				group.Open = unfolded <= mostUnfolded
			}
			for _, block := range group.Blocks {
				if length := len(block.Rows) + len(block.Items); length > limit {
					block.Rows, block.Items = block.Rows[:min(limit, len(block.Rows))], block.Items[:min(limit, len(block.Items))]
					block.More = more(length - limit)
				}
			}
		}
		part.scaleBars()
	}
}

// scaleBars gives the state bars of a part's subheadings one scale and one legend.
func (p *part) scaleBars() {
	var bars []*bar
	for _, group := range p.Groups {
		if group.States != nil && group.Title != "" {
			bars = append(bars, group.States)
			group.FirstBar = len(bars) == 1
		}
	}
	shareScale(bars)
}

func (p *part) dropSentence(start string) {
	for _, group := range p.Groups {
		group.Blocks = slices.DeleteFunc(group.Blocks, func(b *block) bool { return strings.HasPrefix(b.Text, start) })
	}
}

// pageText bounds text from a trace, and shows its control characters as the terminal report does.
// The template escapes it.
func pageText(text string) string {
	const longest = 1000
	return shorten(safetext.Line(text), longest)
}
