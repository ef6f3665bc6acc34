package profile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/child"
	"github.com/capture/capture/internal/base/text/safetext"
)

const (
	labelColumns = 40
	labelLines   = 3
	// quickLayoutNodes is the size from which Graphviz is told to settle for a rougher layout.
	quickLayoutNodes = 200
)

// writeDot writes the call graph for Graphviz. As in gprof2dot, a node gives the total share and,
// in brackets, the function's own; nothing is reconnected around a dropped node.
func (p *Profile) writeDot(w *bufio.Writer, view View) {
	functions, small := p.functionsOver(p.callGraph(), view.NodePercent)
	slices.SortFunc(functions, byTotal)
	heading := p.Heading()
	if small > 0 {
		heading = append(heading, fmt.Sprintf("Not shown: %d under %v%%, and calls under %v%%.", small, view.NodePercent, view.EdgePercent))
	}
	fmt.Fprintln(w, "digraph profile {")
	fmt.Fprintf(w, "  graph [label=%s, labelloc=t, labeljust=l, fontname=Helvetica, fontsize=16, nodesep=0.15, ranksep=0.25];\n", dotText(heading, `\l`))
	if len(functions) > quickLayoutNodes {
		fmt.Fprintln(w, "  graph [nslimit=4, mclimit=0.3];")
	}
	fmt.Fprintln(w, `  node [shape=box, style="filled,rounded", fontname=Helvetica, fontsize=11, height=0, margin="0.12,0.06"];`)
	fmt.Fprintln(w, "  edge [fontname=Helvetica, fontsize=10];")

	total := p.Total()
	shown := map[*Function]bool{}
	hottest := int64(1)
	for _, f := range functions {
		shown[f], hottest = true, max(hottest, f.Total.size())
	}
	for _, f := range functions {
		p.writeDotNode(w, f, hottest)
	}
	for _, f := range functions {
		for _, e := range f.callees {
			if shown[e.callee] && p.reaches(e.total, total, view.EdgePercent) {
				p.writeDotEdge(w, e, hottest)
			}
		}
	}
	fmt.Fprintln(w, "}")
}

func (p *Profile) writeDotNode(w *bufio.Writer, f *Function, hottest int64) {
	lines := wrap(f.Name)
	if library := f.shownLibrary(); library != "" {
		lines = append(lines, library)
	}
	lines = append(lines, fmt.Sprintf("%s (%s)", p.percent(f.Total), p.percent(f.Self)), p.amountWithUnit(f.Total))
	if p.countsCalls() {
		lines[len(lines)-1] += ", " + p.callCount(f.Calls) + "×"
	}
	heat := float64(f.Total.Net()) / float64(hottest)
	text := "#1b1b1b"
	if math.Abs(heat) > 0.45 {
		text = "#ffffff"
	}
	// Size shows where the cost is spent, as colour shows the way there.
	size := 11 + 9*math.Sqrt(min(float64(f.Self.size())/float64(hottest), 1))
	fmt.Fprintf(w, "  n%d [label=%s, tooltip=%s, fillcolor=%q, color=%q, fontcolor=%q, fontsize=%.0f];\n",
		f.id, dotText(lines, `\n`), dotText([]string{shorten(f.Name, 1000)}, ""), fillColor(heat), lineColor(heat), text, size)
}

func (p *Profile) writeDotEdge(w *bufio.Writer, e *edge, hottest int64) {
	label := " " + p.percent(e.total)
	if p.countsCalls() {
		label += ", " + p.callCount(e.calls) + "×"
	}
	heat := float64(e.total.Net()) / float64(hottest)
	strength := min(math.Abs(heat), 1)
	fmt.Fprintf(w, "  n%d -> n%d [label=%s, color=%q, penwidth=%.1f, arrowsize=0.7, weight=%.0f];\n",
		e.caller.id, e.callee.id, dotText([]string{label}, ""), lineColor(heat), 0.8+4*strength, 1+50*strength)
}

type color [3]float64

// fillColor runs from pale through amber to red as heat goes to 1, and to blue as it goes to -1.
func fillColor(heat float64) string {
	if heat < 0 {
		return blend(-heat, color{240, 243, 247}, color{130, 177, 230}, color{21, 88, 176})
	}
	return blend(heat, color{245, 243, 238}, color{250, 170, 90}, color{200, 20, 20})
}

func lineColor(heat float64) string {
	if heat < 0 {
		return blend(-heat, color{165, 168, 172}, color{80, 135, 200}, color{21, 88, 176})
	}
	return blend(heat, color{170, 168, 162}, color{225, 125, 45}, color{200, 20, 20})
}

// blend follows the square root, since most functions have a small share.
func blend(heat float64, cold, warm, hot color) string {
	from, to, t := cold, warm, 2*math.Sqrt(min(heat, 1))
	if t > 1 {
		from, to, t = warm, hot, t-1
	}
	channel := func(i int) int { return int(from[i] + t*(to[i]-from[i])) }
	return fmt.Sprintf("#%02x%02x%02x", channel(0), channel(1), channel(2))
}

// wrap breaks a name into a few lines, after punctuation where it can.
func wrap(name string) []string {
	var lines []string
	rest := []rune(name)
	for len(rest) > labelColumns && len(lines) < labelLines-1 {
		end := labelColumns
		for i := labelColumns; i > labelColumns/3; i-- {
			if strings.ContainsRune(" .:,/$(", rest[i-1]) && rest[i] != ':' {
				end = i
				break
			}
		}
		lines, rest = append(lines, string(rest[:end])), rest[end:]
	}
	return append(lines, shorten(string(rest), labelColumns))
}

// shorten cuts the middle out of a text that is longer than limit characters.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit/2]) + "…" + string(runes[len(runes)-(limit-1)/2:])
}

// dotText quotes lines, each followed by ending. Graphviz expands both backslashes and HTML
// entities in a label.
func dotText(lines []string, ending string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\ufffe", "\ufffd", "\uffff", "\ufffd")
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(escape.Replace(safetext.Line(line)) + ending)
	}
	return `"` + text.String() + `"`
}

// ErrNoGraphviz is the error for the svg format on a host without Graphviz.
var ErrNoGraphviz = errors.New("the svg format needs Graphviz, and its dot program is not on PATH; " +
	"install it (apt install graphviz, brew install graphviz or winget install graphviz), " +
	"or use --format flamegraph, which needs nothing, or --format dot")

func (p *Profile) writeSVG(ctx context.Context, w io.Writer, view View) error {
	program, err := exec.LookPath("dot")
	if err != nil {
		return ErrNoGraphviz
	}
	var graph, complaints bytes.Buffer
	if err := p.Write(ctx, &graph, FormatDot, view); err != nil {
		return err
	}
	dot := exec.CommandContext(ctx, program, "-Tsvg")
	dot.Stdin, dot.Stdout, dot.Stderr = &graph, w, &complaints
	if err := child.Run(dot); err != nil {
		return fmt.Errorf("dot failed (%w): %s", err, strings.TrimSpace(complaints.String()))
	}
	return nil
}
