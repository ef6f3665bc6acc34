package doctor

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
)

// Print shows the diagnosis, and returns an error if a check failed.
func (d *Diagnosis) Print(con *console.Console, asJSON bool) (failure error) {
	if d.Failed() > 0 {
		failure = fmt.Errorf("%s failed", units.Count(d.Failed(), "check"))
	}
	if asJSON {
		return errors.Join(failure, con.PrintJSON(struct {
			SchemaVersion int `json:"schema_version"`
			*Diagnosis
		}{console.SchemaVersion, d}))
	}
	for _, check := range d.Checks {
		fmt.Fprintf(con.Stdout, "%-8s %-10s %s\n", check.Status, check.ID, safetext.Line(check.Message))
		if check.Remedy != "" {
			fmt.Fprintf(con.Stdout, "%19s %s\n", "->", safetext.Line(check.Remedy))
		}
	}
	printList(con.Stdout, "atrace categories", d.Categories)
	printList(con.Stdout, "Data sources", d.Sources)
	return failure
}

func printList(w io.Writer, title string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(w, "\n%s:\n  %s\n", title, safetext.Block(strings.Join(names, "\n  ")))
	}
}
