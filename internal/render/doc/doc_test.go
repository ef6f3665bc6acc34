package doc_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/render/page"
)

// documentOf puts a text in every place that a document has for one.
func documentOf(text string) *doc.Document {
	w := &doc.Writer{Full: true}
	w.Heading(text, "%s", text)
	w.Subheading("%s", text)
	w.Sentence("%s", text)
	w.Add(doc.List{{Label: text, Text: text, Aside: text, More: []string{text}}})
	w.Add(doc.NewTable([]string{text}, []string{text, ">n"}, func(row string) []string { return []string{row, "1"} }))
	w.Add(doc.Quote{Title: text, Lines: []string{text}})
	w.Illustrate(doc.Figure{Title: text, Note: text, Marks: &doc.Marks{Rows: []doc.MarkRow{{Label: text, Value: text}}}},
		doc.Figure{Dots: &doc.Dots{Rows: []doc.DotRow{{Label: text}}}})
	moment := doc.Moment{Title: text, Note: text, Lanes: []doc.Lane{{Name: text, Pieces: []doc.Piece{{Name: text, Detail: text}}}}}
	return &doc.Document{
		Title: text, Facts: []string{text}, Chapters: []doc.Chapter{{ID: "c", Name: text, Sections: w.Sections}}, Full: true,
		Opening: []doc.Block{
			doc.Notice{Tone: doc.Bad, Lead: text, Text: text}, doc.Tiles{{Chapter: "c", Label: "label", Detail: text}},
			doc.Findings{Items: []doc.Finding{{Severity: "high", Summary: text, Causes: []string{text}, Picture: doc.Picture{Timelines: []doc.Timeline{{moment}}}}}},
		},
	}
}

func TestTextStaysTextInEveryOutput(t *testing.T) {
	d := documentOf("a|<b>[x](y)@me\x1b[2J\n#z")
	var html strings.Builder
	if err := page.Write(&html, d); err != nil {
		t.Fatal(err)
	}
	for name, output := range map[string]struct {
		text      string
		forbidden []string
	}{
		"text":       {d.Text(doc.Screen{}), nil},
		"paragraphs": {d.Paragraphs(), nil},
		"Markdown":   {d.Markdown(), []string{"a|", "<b>", "[x]", "@me"}},
		"HTML":       {html.String(), []string{"<b>[x]"}},
	} {
		if strings.Count(output.text, `2J`) < 8 {
			t.Errorf("%s lacks the text:\n%s", name, output.text)
		}
		for _, active := range append(output.forbidden, "\x1b", "\n#z") {
			if strings.Contains(output.text, active) {
				t.Errorf("%s has %q", name, active)
			}
		}
	}
}

func TestWideNamesAreCutAndAlignedByTheirCells(t *testing.T) {
	w := &doc.Writer{}
	w.Heading("Slices", "")
	w.Add(doc.NewTable([]string{strings.Repeat("描", 30), "draw"}, []string{"name", ">ms"}, func(name string) []string { return []string{name, "12"} }))
	text := (&doc.Document{Chapters: []doc.Chapter{{Sections: w.Sections}}}).Text(doc.Screen{Width: 40})
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for _, line := range lines[1:] {
		if grid.Width(line) != 40 || len(lines) != 4 {
			t.Fatalf("not three lines of 40 cells:\n%s", text)
		}
	}
}
