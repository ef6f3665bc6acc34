package output

import (
	"bufio"
	"encoding/csv"
	"strconv"
	"strings"
	"unicode"

	"github.com/capture/capture/internal/query/vtab"
	"github.com/capture/capture/internal/safetext"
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
		f.fields[i] = inert(name)
	}
	f.write()
}

func (f *csvFormat) row(values []vtab.Value) {
	for i, value := range values {
		if f.fields[i] = plain(value); value.Kind == vtab.Text {
			f.fields[i] = inert(value.Text)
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

// inert changes text only if a terminal or a spreadsheet would act on it.
func inert(text string) string {
	if safetext.Line(text) != text {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			cells := strings.Split(line, "\t")
			for j, cell := range cells {
				cells[j] = safetext.Line(cell)
			}
			lines[i] = strings.Join(cells, "\t")
		}
		text = strings.Join(lines, "\n")
	}
	if isFormula(strings.TrimSpace(text)) {
		return "'" + text
	}
	return text
}

// isFormula spares numbers, and names such as "-thread-2", which the kernel leaves of a longer
// name: without brackets or operators a spreadsheet can call nothing.
func isFormula(text string) bool {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@") {
		return false
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return false
	}
	return text[0] != '-' || strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:# ", r)
	})
}
