// Package page sets a document as one HTML page that needs no network.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/render/doc"
)

// maxPageBytes keeps a page small enough to attach to a message, whatever the document's size.
const maxPageBytes = 1_900_000

var (
	//go:embed html/*.html
	templateFiles embed.FS
	//go:embed html/page.css
	pageStyle string
	//go:embed html/page.js
	pageScript string
	//go:embed html/chart.js
	chartScript string
	//go:embed html/timeline.css
	timelineStyle string
	//go:embed html/timeline.js
	timelineScript string
	//go:embed html/tree.js
	treeScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"phrases": phrasesOf}).ParseFS(templateFiles, "html/*.html"))
})

// view fills html/page.html.
type view struct {
	Title       string
	Facts       []string
	HasFindings bool
	Opening     []*block
	Chapters    []chapter
	Appendix    []*section
	Closing     []*block
	Footer      string

	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

type chapter struct {
	ID, Name string
	Sections []*section
}

// Write writes the page. It leaves rows out, and says so, until the page is small enough.
func Write(w io.Writer, d *doc.Document) error {
	var page bytes.Buffer
	for rows := 512; rows >= 1; rows /= 2 {
		page.Reset()
		if err := pageTemplate().ExecuteTemplate(&page, "page.html", newView(d, limitsOf(rows))); err != nil {
			return err
		}
		if page.Len() <= maxPageBytes {
			break
		}
	}
	_, err := page.WriteTo(w)
	return err
}

func newView(d *doc.Document, limit limits) view {
	room := *limit.pictureBytes
	v := view{
		Title: pageText(d.Title), Facts: pageTexts(d.Facts), Footer: pageText(d.Footer),
		Opening: limit.blocks(d.Opening), Closing: limit.blocks(d.Closing), Appendix: limit.atLeast(200).sections(d.Appendix),
	}
	v.HasFindings = slices.ContainsFunc(v.Opening, func(b *block) bool { return b.Findings != nil && len(b.Findings.Cards) > 0 })
	for _, c := range d.Chapters {
		v.Chapters = append(v.Chapters, chapter{c.ID, pageText(c.Name), limit.sections(c.Sections)})
	}
	style, script := pageStyle, pageScript+chartScript
	if hasPictures := *limit.pictureBytes < room; hasPictures {
		style, script = style+timelineStyle, script+timelineScript+treeScript
	}
	for _, section := range d.Sections() {
		for _, figure := range section.Figures {
			if widget := figure.Widget; widget != nil && !strings.Contains(script, widget.Script) {
				style += widget.Style
				script += widget.Script
			}
		}
	}
	hash := sha256.Sum256([]byte(script))
	v.Style, v.Script = template.CSS(style), template.JS(script)
	v.ScriptHash = base64.StdEncoding.EncodeToString(hash[:])
	return v
}

// pageText bounds text from a trace, and shows its control characters as a terminal's report does.
// The template escapes it.
func pageText(text string) string {
	const longest = 1000
	return grid.Shorten(safetext.Line(text), longest)
}

// commandSpan is a command that a sentence sets off. A name from a trace may have backticks too, and keeps them.
var commandSpan = regexp.MustCompile("`((?:capture|adb|simpleperf) [^`]+)`")

// phrase is plain words, and then any command.
type phrase struct{ Words, Command string }

func phrasesOf(text string) (phrases []phrase) {
	from := 0
	for _, at := range commandSpan.FindAllStringSubmatchIndex(text, -1) {
		phrases, from = append(phrases, phrase{text[from:at[0]], text[at[2]:at[3]]}), at[1]
	}
	return append(phrases, phrase{Words: text[from:]})
}

func pageTexts(texts []string) []string {
	var safe []string
	for _, text := range texts {
		safe = append(safe, pageText(text))
	}
	return safe
}
