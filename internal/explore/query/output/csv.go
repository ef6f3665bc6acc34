package output

import (
	"bufio"
	"encoding/csv"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/explore/query/vtab"
)

type csvFormat struct {
	out    *bufio.Writer
	csv    *csv.Writer
	fields []string
}

// newCSV relies on csv.NewWriter using a bufio.Writer as it is, so that both write in order.
func newCSV(out *bufio.Writer) *csvFormat { return &csvFormat{out: out, csv: csv.NewWriter(out)} }

func (f *csvFormat) begin(columns []string) {
	f.fields = make([]string, len(columns))
	for i, name := range columns {
		f.fields[i] = safetext.Cell(name)
	}
	f.write()
}

func (f *csvFormat) row(values []vtab.Value) {
	for i, value := range values {
		if f.fields[i] = plain(value); value.Kind == vtab.Text {
			f.fields[i] = safetext.Cell(value.Text)
		}
	}
	f.write()
}

func (f *csvFormat) write() {
	if len(f.fields) == 1 && f.fields[0] == "" {
		f.out.WriteString("\"\"\n") //nolint:errcheck // readers skip an empty line
		return
	}
	_ = f.csv.Write(f.fields)
}

func (*csvFormat) end() {}
