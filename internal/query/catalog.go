package query

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/capture/capture/internal/query/tables"
	"github.com/capture/capture/internal/query/vtab"
)

// ListTables gives out a row for each column of each table.
func ListTables(out Sink) error {
	errs := []error{out.Columns([]string{"table", "module", "column", "type"})}
	for _, table := range tables.All() {
		var module vtab.Value
		if table.Module != "" {
			module = vtab.String(table.Module)
		}
		for _, column := range table.Columns() {
			errs = append(errs, out.Row([]vtab.Value{vtab.String(table.Name), module, vtab.String(column.Name), vtab.String(column.Kind.String())}))
		}
	}
	return errors.Join(errs...)
}

// WriteTables lists the tables for a reader.
func WriteTables(w io.Writer) error {
	const width = 96
	var text strings.Builder
	for _, table := range tables.All() {
		text.WriteString(table.Name)
		if table.IsFunction() {
			text.WriteString("(slice id)")
		}
		if table.Module != "" {
			fmt.Fprintf(&text, "  (module %s)", table.Module)
		}
		used := width
		for _, column := range table.Columns() {
			if used += 1 + len(column.Name); used > width {
				text.WriteString("\n   ")
				used = 4 + len(column.Name)
			}
			text.WriteString(" " + column.Name)
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
