package report

// outline records what the text report's topics write, as structure rather than layout. The HTML
// report is built from it, so the two cannot disagree.
type outline struct {
	parts []*part
}

// part is a heading and what follows it.
type part struct {
	Title, Summary string
	Blocks         []block
}

// block is a sentence or a table.
type block struct {
	Text string
	// Headers are as table takes them.
	Headers []string
	Rows    [][]string
}

func (o *outline) heading(title, summary string) {
	o.parts = append(o.parts, &part{Title: title, Summary: summary})
}

func (o *outline) line(text string) { o.add(block{Text: text}) }

func (o *outline) table(headers []string, rows [][]string) {
	o.add(block{Headers: headers, Rows: rows})
}

func (o *outline) add(b block) {
	if len(o.parts) == 0 {
		o.heading("", "")
	}
	last := o.parts[len(o.parts)-1]
	last.Blocks = append(last.Blocks, b)
}
