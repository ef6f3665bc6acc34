package output

import (
	"bufio"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/explore/query/vtab"
)

const (
	// measuredRows are held back to find the columns' widths. Later rows stream.
	measuredRows = 1000
	// A longer cell is printed whole, but does not widen its column.
	maxWidth = 80
)

type tableFormat struct {
	out     *bufio.Writer
	header  []string
	held    [][]string
	numeric []bool
	layout  grid.Grid // nil while rows are held
}

func (f *tableFormat) begin(columns []string) {
	f.numeric = make([]bool, len(columns))
	for _, name := range columns {
		f.header = append(f.header, safetext.Line(name))
	}
}

func (f *tableFormat) row(values []vtab.Value) {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = cell(value)
		f.numeric[i] = f.numeric[i] || f.layout == nil && value.Kind.IsNumber()
	}
	if f.layout != nil {
		f.print(cells)
	} else if f.held = append(f.held, cells); len(f.held) == measuredRows {
		f.release()
	}
}

func (f *tableFormat) end() {
	if f.layout != nil {
		return
	}
	if f.release(); len(f.held) == 0 {
		fmt.Fprintln(f.out, "(no rows)")
	}
}

func (f *tableFormat) release() {
	rule := make([]string, len(f.header))
	lines := slices.Concat([][]string{f.header, rule}, f.held)
	f.layout = grid.Fit(lines)
	f.layout.Limit(maxWidth)
	for i, column := range f.layout {
		f.layout[i].Right = f.numeric[i]
		rule[i] = strings.Repeat("-", column.Width)
	}
	for _, cells := range lines {
		f.print(cells)
	}
}

func (f *tableFormat) print(cells []string) { fmt.Fprintln(f.out, f.layout.Line(cells)) }

// cell rounds real numbers to three decimals, so that a column's points line up.
func cell(v vtab.Value) string {
	switch size := math.Abs(v.Real()); {
	case v.Kind == vtab.Null:
		return "NULL"
	case v.Kind != vtab.Real:
		return safetext.Line(plain(v))
	case size != 0 && size < 0.01 || size >= 1e21:
		return strconv.FormatFloat(v.Real(), 'g', 3, 64)
	}
	return strconv.FormatFloat(v.Real(), 'f', 3, 64)
}
