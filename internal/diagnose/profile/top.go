package profile

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
)

// writeTop writes the table of functions with their self and total cost.
func (p *Profile) writeTop(w *bufio.Writer, view View) {
	for _, line := range p.Heading() {
		fmt.Fprintln(w, safetext.Line(line))
	}
	functions, small := p.functionsOver(p.Functions(), view.NodePercent)
	if view.ByTotal {
		slices.SortFunc(functions, byTotal)
	}
	shown := functions
	if view.Rows > 0 && len(shown) > view.Rows {
		shown = shown[:view.Rows]
	}
	if len(shown) > 0 {
		rows := [][]string{p.topColumns()}
		for _, f := range shown {
			rows = append(rows, p.topRow(f))
		}
		layout := grid.Fit(rows)
		layout.AlignRight(0, len(layout)-1)
		fmt.Fprint(w, "\n", layout.Lines("  ", rows))
	}

	var hidden []string
	if more := len(functions) - len(shown); more > 0 {
		hidden = append(hidden, units.Number(more)+" more (--limit 0)")
	}
	if small > 0 {
		hidden = append(hidden, fmt.Sprintf("%s under %v%% (--node-threshold 0)", units.Number(small), view.NodePercent))
	}
	if len(hidden) > 0 {
		fmt.Fprintf(w, "\nNot shown: %s.\n", strings.Join(hidden, " and "))
	}
	if callers := p.narrowestCallers(functions[len(shown):]); len(callers) > 0 {
		fmt.Fprintf(w, "Of those, over half of the total lies under each of %s (--sort total).\n",
			safetext.Line(prose.JoinAnd(callers)))
	}
}

// narrowestCallers names the functions nearest to where most of the cost divides. They may have none of their own, so
// a table by self cost leaves them out.
func (p *Profile) narrowestCallers(functions []*Function) (names []string) {
	const most = 3
	if p.isDifference {
		return nil
	}
	half := p.Total().Value / 2
	holders := tally.Only(functions, func(f *Function) bool { return f.Total.Value > half })
	slices.SortFunc(holders, func(a, b *Function) int { return byTotal(b, a) })
	for _, f := range tally.First(holders, most) {
		names = append(names, f.Name)
	}
	return names
}

func (p *Profile) topColumns() []string {
	columns := []string{"self", "self%", "total", "total%"}
	if p.Unit() == UnitNanoseconds {
		columns[0], columns[2] = "self ms", "total ms"
	}
	if p.isDifference {
		columns = append(columns, "base total", "new total")
	}
	if p.countsCalls() {
		return append(columns, "calls", "slice")
	}
	if p.ranksByTotal {
		return append(columns, "class")
	}
	return append(columns, "function")
}

func (p *Profile) topRow(f *Function) []string {
	row := []string{p.amount(f.Self), p.percent(f.Self), p.amount(f.Total), p.percent(f.Total)}
	if p.isDifference {
		row = append(row, p.number(f.Total.Base), p.number(f.Total.Value))
	}
	if p.countsCalls() {
		row = append(row, p.callCount(f.Calls))
	}
	name := f.Name
	if library := f.shownLibrary(); library != "" {
		name += "  (" + library + prose.After(", ", f.hottestLine()) + ")"
	}
	return append(row, safetext.Line(name))
}

// shownLibrary is the function's library, unless its name already says it.
func (f *Function) shownLibrary() string {
	if library := f.Library(); !strings.HasPrefix(f.Name, library+"+0x") {
		return library
	}
	return ""
}
