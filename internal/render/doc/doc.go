// Package doc is a tree of headings, sentences, tables and figures, and sets it as text or Markdown.
// Package page sets it as HTML. Text in the tree is kept as it is: each renderer makes it safe.
package doc

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/prose"
)

// Document is a whole report.
type Document struct {
	Title string
	// Facts stand beside the title.
	Facts []string
	// Opening comes before the chapters, and Closing after everything else.
	Opening  []Block
	Chapters []Chapter
	// Appendix is what few readers need. A page folds it up.
	Appendix []*Section
	Closing  []Block
	// Footer is shown on a page only.
	Footer string
	// Full says that nothing may be cut to fit a screen.
	Full bool
}

// Chapter is the sections on one subject.
type Chapter struct {
	// ID is its anchor on a page, and Name the text of the link to it.
	ID, Name string
	Sections []*Section
}

// Section is a heading and what follows it.
type Section struct {
	// Summary is the main figures, on the same line as the title.
	Title, Summary string
	// Figures are shown on a page only.
	Figures []Figure
	Groups  []*Group
}

// Group is a subheading and what follows it. The first of a section may have no title.
type Group struct {
	// Anchor, if not empty, is its place on a page.
	Title, Anchor string
	Fold          Fold
	Blocks        []Block
}

// Fold says whether a page shows a group's blocks at first.
type Fold int

// The folds.
const (
	FoldIfMany Fold = iota // the first few of a chapter are shown
	Folded
	Unfolded
)

// Block is a Paragraph, List, Table, Tree, Split, Quote, Command, Notice, Findings, Picture, Tiles or Space.
type Block interface{ isBlock() }

// Paragraph is a sentence or a few.
type Paragraph struct {
	Text string
	// Pictured says that a figure of the section has every word of it, so a page leaves it out.
	Pictured bool
}

// List is items with dashes or labels.
type List []Item

// Item is one entry of a list.
type Item struct {
	// Label, such as "#3", takes the place of the dash.
	Label, Text string
	// Aside follows Text, and matters less.
	Aside string
	// More are further sentences under the same label.
	More []string
}

// Table is rows of cells. Each row has a cell for each column.
type Table struct {
	Columns []Column
	Rows    [][]string
	// Anchor, if not empty, is its place on a page.
	Anchor string
}

// Column heads a column. Numbers are aligned to the right.
type Column struct {
	Title   string
	Numeric bool
}

// Split is a length of time in parts. Text gives the Sentence, and a page draws the Bar by the
// title of its group.
type Split struct {
	Sentence string
	Bar      Bar
}

// Quote is lines of some other program's output.
type Quote struct {
	Title string
	Lines []string
}

// Command is one for the reader to run. It is never wrapped.
type Command struct{ Lead, Line string }

// Picture is a tree, and the timelines in which its parts lie. It may lack either, and is shown on a page only.
type Picture struct {
	Tree *Tree
	// The first timeline is shown until a part of the tree leads to another.
	Timelines []Timeline
	// TraceStart is the time from which they count.
	TraceStart int64
}

// Tone is how good a piece of news is.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Quiet
	Good
	Warning
	Bad
)

// Notice is a statement that must not be missed, with its details.
type Notice struct {
	// ID, if not empty, is its anchor on a page.
	ID         string
	Tone       Tone
	Lead, Text string
	Blocks     []Block
}

// Findings is a ranked list.
type Findings struct {
	Items []Finding
	// LeftOut counts those that follow Items.
	LeftOut int
	// None is what to say if there are no items.
	None string
	// Overview, if not nil, shows on a page where in the trace they lie.
	Overview *Marks
}

// Finding is one entry of Findings.
type Finding struct {
	// Severity is the word for Tone.
	Severity string
	Tone     Tone
	Summary  string
	Causes   []string
	// The rest is shown on a page only.
	Picture Picture
	// Table is the anchor of its table, and Link shows it in the Perfetto UI.
	Table, Link string
}

// FindingAnchor is the place on a page of the finding with a number, counted from 1.
func FindingAnchor(number int) string { return fmt.Sprint("finding-", number) }

// Tiles are headline figures. They are shown on a page only.
type Tiles []Tile

// Tile is a figure that links to the chapter that it is from.
type Tile struct{ Chapter, Label, Value, Detail string }

// Space is an empty line, in text that would otherwise run together.
type Space struct{}

func (Paragraph) isBlock() {}
func (List) isBlock()      {}
func (Table) isBlock()     {}
func (Split) isBlock()     {}
func (Quote) isBlock()     {}
func (Command) isBlock()   {}
func (Tree) isBlock()      {}
func (Picture) isBlock()   {}
func (Notice) isBlock()    {}
func (Findings) isBlock()  {}
func (Tiles) isBlock()     {}
func (Space) isBlock()     {}

// Sections lists those of the chapters, and then those of the appendix.
func (d *Document) Sections() []*Section {
	var all []*Section
	for _, chapter := range d.Chapters {
		all = append(all, chapter.Sections...)
	}
	return append(all, d.Appendix...)
}

// HasTable reports whether a table of the document has an anchor.
func (d *Document) HasTable(anchor string) bool {
	for _, section := range d.Sections() {
		for _, group := range section.Groups {
			if slices.ContainsFunc(group.Blocks, func(b Block) bool { table, _ := b.(Table); return table.Anchor == anchor }) {
				return true
			}
		}
	}
	return false
}

// Sentences returns the item's text with its aside, and then the further sentences.
func (i Item) Sentences() []string {
	return append([]string{i.Text + prose.After(" ", i.Aside)}, i.More...)
}

// SafeLines returns the titles of the columns and then the rows, each cell passed through safe.
func (t Table) SafeLines(safe func(string) string) [][]string {
	lines := make([][]string, 1+len(t.Rows))
	for _, column := range t.Columns {
		lines[0] = append(lines[0], safe(column.Title))
	}
	for i, row := range t.Rows {
		for _, cell := range row {
			lines[1+i] = append(lines[1+i], safe(cell))
		}
	}
	return lines
}
