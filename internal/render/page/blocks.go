package page

import (
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/render/doc"
)

// block is a doc.Block for a template, which cannot switch on a type. One kind's fields are set.
type block struct {
	Text     string
	Items    []doc.Item
	Columns  []column
	Rows     [][]string
	Quote    *doc.Quote
	Notice   *notice
	Findings *findings
	Tiles    doc.Tiles
	Picture  *picture
	Command  *doc.Command
	// Anchor is that of a table.
	Anchor string
	// More says how many items or rows were left out.
	More string
}

type column struct {
	Title string
	// Class is "n" for numbers, and else "long" or "short". The widest of those is also the row's "name".
	Class string
}

type notice struct {
	ID, Lead, Text string
	// Class is "" for a notice that is no banner.
	Class  string
	Blocks []*block
}

func (limit limits) blocks(all []doc.Block) []*block {
	var blocks []*block
	for _, from := range all {
		if b := limit.block(from); b != nil {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// block returns nil for one that a page does not show in its place.
func (limit limits) block(from doc.Block) *block {
	switch from := from.(type) {
	case doc.Paragraph:
		if !from.Pictured {
			return &block{Text: pageText(from.Text)}
		}
	case doc.List:
		return limit.list(from)
	case doc.Table:
		return limit.table(from)
	case doc.Quote:
		return &block{Quote: &doc.Quote{Title: pageText(from.Title), Lines: pageTexts(from.Lines)}}
	case doc.Notice:
		class := map[doc.Tone]string{doc.Good: "good", doc.Warning: "incomplete", doc.Bad: "bad"}[from.Tone]
		return &block{Notice: &notice{from.ID, pageText(from.Lead), pageText(from.Text), class, limit.atLeast(200).blocks(from.Blocks)}}
	case doc.Command:
		return &block{Command: &doc.Command{Lead: from.Lead, Line: pageText(from.Line)}}
	case doc.Tree:
		return &block{Picture: &picture{Tree: newTree(from, nil)}}
	case doc.Picture:
		return &block{Picture: limit.picture(from)}
	case doc.Findings:
		return &block{Findings: limit.findings(from)}
	case doc.Tiles:
		var tiles doc.Tiles
		for _, tile := range from {
			tile.Detail = pageText(tile.Detail)
			tiles = append(tiles, tile)
		}
		return &block{Tiles: tiles}
	}
	return nil
}

func (limit limits) list(from doc.List) *block {
	var items []doc.Item
	for _, item := range from {
		items = append(items, doc.Item{Label: pageText(item.Label), Text: pageText(item.Text), Aside: pageText(item.Aside)})
		items = append(items, doc.Dashed(pageTexts(item.More))...)
	}
	if len(items) == 0 {
		return nil
	}
	return &block{Items: tally.First(items, limit.rows), More: limit.more(len(items))}
}

// table leaves out the columns that are empty.
func (limit limits) table(from doc.Table) *block {
	if len(from.Rows) == 0 {
		return nil
	}
	shown := tally.First(from.Rows, limit.rows)
	table := &block{Rows: make([][]string, len(shown)), More: limit.more(len(from.Rows)), Anchor: from.Anchor}
	name, nameWidth := 0, 0
	for i, header := range from.Columns {
		widest := 0
		for _, row := range from.Rows {
			widest = max(widest, len(row[i]))
		}
		class := "short"
		switch {
		case widest == 0:
			continue
		case header.Numeric:
			class = "n"
		case widest > 30:
			class = "long"
		}
		if !header.Numeric && widest > nameWidth {
			name, nameWidth = len(table.Columns), widest
		}
		table.Columns = append(table.Columns, column{pageText(header.Title), class})
		for n, row := range shown {
			table.Rows[n] = append(table.Rows[n], pageText(row[i]))
		}
	}
	if nameWidth > 0 {
		table.Columns[name].Class += " name"
	}
	return table
}

func (limit limits) more(count int) string {
	if count <= limit.rows {
		return ""
	}
	return leftOut(count - limit.rows)
}
