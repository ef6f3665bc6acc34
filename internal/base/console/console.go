// Package console is a command's link to its user: the standard streams, and Ctrl-C.
package console

import (
	"cmp"
	"fmt"
	"io"
	"os"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
)

// SchemaVersion is the schema_version of the commands' JSON documents.
const SchemaVersion = 1

// Console sends results to Stdout, and progress to Stderr.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals takes over Ctrl-C and SIGTERM. Until it is called, they end the program.
	Signals func() <-chan os.Signal
}

// Notef prints a line of progress. Its arguments may come from a device or a trace.
func (c *Console) Notef(format string, args ...any) {
	fmt.Fprintln(c.Stderr, safetext.Block(fmt.Sprintf(format, args...)))
}

// Warnf is Notef for a warning.
func (c *Console) Warnf(format string, args ...any) { c.Notef("warning: "+format, args...) }

// PrintJSON prints a document.
func (c *Console) PrintJSON(document any) error {
	encoder := json.NewEncoder(c.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// PrintTable aligns rows, whose cells may come from a device.
func (c *Console) PrintTable(rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(safetext.Line(cell), "-")
		}
	}
	_, err := io.WriteString(c.Stdout, grid.Fit(rows).Lines("", rows))
	return err
}

// IsTerminal reports whether w is a terminal that acts on escape sequences.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// Size is that of w's terminal. It is 0 without one, or for one that was never given a size, as under `script`.
func Size(w io.Writer) (columns, rows int) {
	if f, ok := w.(*os.File); ok {
		columns, rows, _ = term.GetSize(int(f.Fd()))
	}
	return columns, rows
}
