package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/capture/capture/internal/base/text/safetext"
)

// schemaVersion is the schema_version of the JSON documents that this package defines.
const schemaVersion = 1

// console is a command's link to its user: results go to stdout, progress to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// signals takes over Ctrl-C and SIGTERM. Until it is called, they end the program.
	signals func() <-chan os.Signal
}

// notef prints a line of progress. Its arguments may come from a device or a trace.
func (con *console) notef(format string, args ...any) {
	fmt.Fprintln(con.stderr, safetext.Block(fmt.Sprintf(format, args...)))
}

func (con *console) warnf(format string, args ...any) {
	con.notef("warning: "+format, args...)
}

// printJSON writes a document to stdout.
func printJSON[Document any](con *console, document Document) error {
	encoder := json.NewEncoder(con.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// untilSignal returns a context that Ctrl-C or SIGTERM cancels, for commands that must clean up.
func (con *console) untilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	signals := con.signals()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// wantsColor reports whether what is written to w may be coloured.
func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == ""
}
