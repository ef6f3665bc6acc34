package profile

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/safetext"
)

// Format is a way to write a profile.
type Format string

// The formats, by the names that --format takes.
const (
	FormatTop        Format = "top"
	FormatFolded     Format = "folded"
	FormatPprof      Format = "pprof"
	FormatCallgrind  Format = "callgrind"
	FormatDot        Format = "dot"
	FormatSVG        Format = "svg"
	FormatFlameGraph Format = "flamegraph"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{FormatTop, FormatFolded, FormatPprof, FormatCallgrind, FormatDot, FormatSVG, FormatFlameGraph}
}

// ShowsRemarks reports whether whoever looks at the format sees the profile's Remarks. The others are
// read by programs, and have them in comments at most.
func (f Format) ShowsRemarks() bool {
	return f != FormatFolded && f != FormatPprof && f != FormatCallgrind
}

// FormatOfFile returns the format that a file's name suggests, or else FormatTop.
func FormatOfFile(path string) Format {
	name := strings.ToLower(filepath.Base(path))
	if strings.HasPrefix(name, "callgrind.") {
		return FormatCallgrind
	}
	switch filepath.Ext(name) {
	case ".html", ".htm":
		return FormatFlameGraph
	case ".svg":
		return FormatSVG
	case ".dot", ".gv":
		return FormatDot
	case ".pprof", ".prof", ".pb", ".gz":
		return FormatPprof
	case ".callgrind":
		return FormatCallgrind
	case ".folded", ".collapsed":
		return FormatFolded
	}
	return FormatTop
}

// The default thresholds, which are gprof2dot's.
const (
	DefaultNodePercent = 0.5
	DefaultEdgePercent = 0.1
)

// View says how much the table and the call graph show. The other formats keep every stack, so
// that their totals hold.
type View struct {
	// NodePercent and EdgePercent drop the functions and calls whose total is a smaller share.
	NodePercent, EdgePercent float64
	// Rows bounds the table; 0 means no bound.
	Rows int
	// ByTotal sorts the table by total instead of self cost.
	ByTotal bool
}

// Write writes the profile in a format.
func (p *Profile) Write(ctx context.Context, w io.Writer, format Format, view View) error {
	out := bufio.NewWriter(w) // keeps the first error, so the text formats check none
	var err error
	switch format {
	case FormatTop:
		p.writeTop(out, view)
	case FormatFolded:
		p.writeFolded(out)
	case FormatPprof:
		err = p.writePprof(out)
	case FormatCallgrind:
		p.writeCallgrind(out)
	case FormatDot:
		p.writeDot(out, view)
	case FormatSVG:
		err = p.writeSVG(ctx, out, view)
	case FormatFlameGraph:
		p.writeFlameGraph(out)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// writeFolded writes a line for each stack: its frames, outermost first, and its weight.
func (p *Profile) writeFolded(w *bufio.Writer) {
	weights := map[string]int64{}
	var names []string
	for s := range p.stacks() {
		names = names[:0]
		for _, frame := range s.frames {
			// The format has no escapes, and class descriptors end in its separator.
			names = append(names, strings.ReplaceAll(frameName(frame), ";", ":"))
		}
		weights[strings.Join(names, ";")] += s.cost.Net()
	}
	for _, line := range slices.Sorted(maps.Keys(weights)) {
		if weights[line] != 0 {
			fmt.Fprintln(w, safetext.Line(line), weights[line])
		}
	}
}
