package profile

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/safetext"
)

// maxPageDataBytes bounds the frames of a flame graph that has a page to itself.
const maxPageDataBytes = 16 << 20

// maxFlameName bounds the length of one frame's name.
const maxFlameName = 400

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
	root := p.flameTree()
	for narrowest := int64(0); ; narrowest = max(narrowest*3/2+1, root.width>>16) {
		// Marshal escapes <, > and &, so no name can end the script element.
		data, _ := json.Marshal(p.flameData(root, narrowest))
		if len(before)+len(data)+len(after) <= maxBytes || narrowest > root.width {
			return before + string(data) + after
		}
	}
}

func (p *Profile) writeFlameGraph(w *bufio.Writer) {
	scope := html.EscapeString(safetext.Line(p.Scope))
	notes := html.EscapeString(safetext.Line(strings.Join(p.Notes, " ")))
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>%[1]s</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 20px 24px; }
h1 { font-size: 18px; margin: 0 0 2px; }
body > p { margin: 0; opacity: .72; }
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

// flameNode is a frame of the flame graph: one function under one path of callers.
type flameNode struct {
	name, file  string
	self, total Cost
	calls       Cost
	// width gives each stack the larger of its two costs, so that a difference also shows what went away.
	width    int64
	children map[string]*flameNode
}

func (p *Profile) flameTree() *flameNode {
	root := &flameNode{name: "all"}
	for s := range p.stacks() {
		node := root
		for _, frame := range s.frames {
			name := frameName(frame)
			if node.children == nil {
				node.children = map[string]*flameNode{}
			}
			if node.children[name] == nil {
				node.children[name] = &flameNode{name: name, file: frameFile(frame)}
			}
			node = node.children[name]
		}
		node.self.add(s.cost)
		node.calls.add(s.calls)
	}
	root.sum()
	return root
}

func (n *flameNode) sum() {
	n.total, n.width = n.self, n.self.larger()
	for _, child := range n.children {
		child.sum()
		n.total.add(child.total)
		n.width += child.width
	}
}

// flameData is what flamegraph.js draws.
type flameData struct {
	Unit       string `json:"unit"`
	Whole      int64  `json:"whole"`
	Difference bool   `json:"difference"`
	Calls      bool   `json:"calls"`
	// Folded is the number of frames left out, not counting their callees.
	Folded int `json:"folded"`
	// Functions holds a name, a library and a kind of code for each.
	Functions [][3]string `json:"functions"`
	// Frames is the tree in preorder. Each is depth, function, width, total, self and calls,
	// followed in a difference by the base's total, self and calls.
	Frames [][]int64 `json:"frames"`
}

func (p *Profile) flameData(root *flameNode, narrowest int64) flameData {
	data := flameData{Unit: p.unitName(), Whole: p.whole.larger(), Difference: p.isDifference, Calls: p.countsCalls()}
	ids := map[[2]string]int64{}
	var add func(n *flameNode, depth int64)
	add = func(n *flameNode, depth int64) {
		id, known := ids[[2]string{n.name, n.file}]
		if !known {
			id = int64(len(ids))
			ids[[2]string{n.name, n.file}] = id
			data.Functions = append(data.Functions, [3]string{
				safetext.Line(shorten(n.name, maxFlameName)), safetext.Line(shorten(libraryName(n.file), maxFlameName)), string(kindOf(n.file, n.name)),
			})
		}
		frame := []int64{depth, id, n.width, n.total.Value, n.self.Value, n.calls.Value}
		if p.isDifference {
			frame = append(frame, n.total.Base, n.self.Base, n.calls.Base)
		}
		data.Frames = append(data.Frames, frame)
		for _, child := range slices.SortedFunc(maps.Values(n.children), widestFirst) {
			if child.width < narrowest {
				data.Folded++
			} else if child.width > 0 {
				add(child, depth+1)
			}
		}
	}
	add(root, 0)
	return data
}

func widestFirst(a, b *flameNode) int {
	return cmp.Or(cmp.Compare(b.width, a.width), cmp.Compare(a.name, b.name))
}
