// Package output prints the rows of a query as a table, CSV or JSON, as they arrive.
package output

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// format prints one result. Write errors surface when the buffer is flushed.
type format interface {
	begin(columns []string)
	row(values []vtab.Value)
	end()
}

// Writer prints the results of one query on any number of traces as one.
type Writer struct {
	out    *bufio.Writer
	format format
	// Trace, if set, is the value of a first column named trace.
	Trace   string
	columns []string
	row     []vtab.Value
}

// New returns a writer for the format named table, csv or json.
func New(w io.Writer, name string) (*Writer, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	switch name {
	case "table":
		return &Writer{out: out, format: &tableFormat{out: out}}, nil
	case "csv":
		return &Writer{out: out, format: newCSV(out)}, nil
	case "json":
		return &Writer{out: out, format: &jsonFormat{out: out}}, nil
	}
	return nil, fmt.Errorf("there is no format %q; choose table, csv or json", name)
}

// Columns starts the rows of a trace.
func (w *Writer) Columns(names []string) error {
	if w.Trace != "" {
		names = slices.Concat([]string{"trace"}, names)
	}
	if w.Started() && w.TakesEachResult() {
		w.format.end()
		fmt.Fprintln(w.out)
		w.format, w.columns = &tableFormat{out: w.out}, nil
	}
	if w.columns == nil {
		w.columns = names
		w.format.begin(names)
	} else if !slices.Equal(names, w.columns) {
		return fmt.Errorf("the columns for %s differ from those of the traces before it", w.Trace)
	}
	return nil
}

// TakesEachResult reports whether one result may follow another, as in a table of one trace.
func (w *Writer) TakesEachResult() bool {
	_, isTable := w.format.(*tableFormat)
	return isTable && w.Trace == ""
}

// Row prints a row.
func (w *Writer) Row(values []vtab.Value) error {
	if w.Trace != "" {
		w.row = append(append(w.row[:0], vtab.String(w.Trace)), values...)
		values = w.row
	}
	w.format.row(values)
	_, err := w.out.Write(nil)
	return err
}

// Started reports whether there is a result, with or without rows.
func (w *Writer) Started() bool { return w.columns != nil }

// Close ends the result, if there is one.
func (w *Writer) Close() error {
	if w.Started() {
		w.format.end()
	}
	return w.out.Flush()
}

// plain returns a value's text. A real number keeps a point or an exponent, and every digit.
func plain(v vtab.Value) string {
	switch v.Kind {
	case vtab.Integer:
		return strconv.FormatInt(v.Int(), 10)
	case vtab.Real:
		return formatReal(v.Real())
	case vtab.Blob:
		return hex.EncodeToString([]byte(v.Text))
	}
	return v.Text
}

func formatReal(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+")
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
