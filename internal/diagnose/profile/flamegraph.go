package profile

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/base/text/safetext"
)

// maxPageDataBytes bounds the frames of a flame graph that has a page to itself.
const maxPageDataBytes = 16 << 20

var (
	//go:embed flamegraph.css
	flameStyle string
	//go:embed flamegraph.js
	flameScript string
)

// FlameGraphStyle returns the CSS that a page with flame graphs needs once. It follows the
// color-scheme and the text colour of the page.
func FlameGraphStyle() string { return flameStyle }

// FlameGraphScript returns the script that draws a page's flame graphs. It goes after them, once.
func FlameGraphScript() string { return flameScript }

// FlameGraphFragment returns the HTML of a flame graph, safe to put in a page as it is. The
// narrowest frames are folded into their callers until it fits in maxBytes.
func (p *Profile) FlameGraphFragment(maxBytes int) string {
	const before, after = `<div class="flame"><script type="application/json">`, `</script></div>`
	tree := p.flameTree()
	var data []byte
	for _, narrowest := range tree.widthsToTry(maxBytes) {
		// Marshal escapes <, > and &, so no name can end the script element.
		if data, _ = json.Marshal(tree.data(narrowest)); len(before)+len(data)+len(after) <= maxBytes {
			break
		}
	}
	return before + string(data) + after
}

func (p *Profile) writeFlameGraph(w *bufio.Writer) {
	scope := html.EscapeString(safetext.Line(p.Scope))
	notes := html.EscapeString(safetext.Line(strings.Join(p.Remarks(), " ")))
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>%[1]s</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 20px min(24px, 3vw); }
h1, p { overflow-wrap: anywhere; }
h1 { font-size: 18px; margin: 0 0 2px; }
body > p { margin: 0; opacity: .72; }
:root { --flame-height: calc(100vh - 330px); }
%[2]s</style>
<h1>%[1]s</h1>
<p>%[3]s</p>
<p>%[4]s</p>
%[5]s
<noscript>The flame graph needs JavaScript.</noscript>
<script>
%[6]s</script>
</html>
`, html.EscapeString(p.Heading()[0]), flameStyle, scope, notes, p.FlameGraphFragment(maxPageDataBytes), flameScript)
}
