package query

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// maxRecordLines bounds the search for the end of a text that holds line breaks.
const maxRecordLines = 2000

const quoteRemedy = `trace_processor does not escape quotes; select REPLACE(column, '"', '''') or HEX(column) instead`

// readResults reads what trace_processor prints: results apart by an empty line, each a quoted header
// and then rows of bare numbers and of text in quotes. It returns where the last result starts.
//
// Nothing is escaped, so encoding/csv would split a text that is JSON, and halve two quotes in a row.
func readResults(r io.Reader, out Sink) (last int64, err error) {
	lines := bufio.NewReader(r)
	result := printedResult{out: out}
	var offset int64
	var pending []string
	for {
		line, err := lines.ReadString('\n')
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return 0, err
		case line == "" && pending == nil:
			return last, nil
		case line == "" || len(pending) > maxRecordLines:
			return 0, fmt.Errorf("cannot read trace_processor's output at %.200q; %s", pending[0], quoteRemedy)
		case result.columns == 0 && pending == nil && strings.TrimSpace(line) != "":
			last = offset
		}
		offset += int64(len(line))
		pending = append(pending, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if len(pending) > 1 && !strings.Contains(line, `"`) { // a text is still open
			continue
		}
		isWhole, err := result.read(strings.Join(pending, "\n"))
		if err != nil {
			return 0, err
		}
		if isWhole {
			pending = nil
		}
	}
}

// printedResult reads one record after another.
type printedResult struct {
	out     Sink
	columns int // 0 before a header
	// plain matches a field without a quote in its text. The others match a row, with each text as
	// short as it can be, and as long.
	plain, shortest, longest *regexp.Regexp
}

// read takes a header, a row or a result's end, unless the record goes on in the next line.
func (p *printedResult) read(record string) (isWhole bool, err error) {
	isQuoted := len(record) >= 2 && record[0] == '"' && strings.HasSuffix(record, `"`)
	switch {
	case record == "":
		p.columns = 0
		return true, nil
	case p.columns == 0 && !isQuoted:
		return false, nil
	case p.columns == 0:
		names := strings.Split(record[1:len(record)-1], `","`)
		p.columns, p.plain = len(names), regexp.MustCompile(`"[^"]*"|`+printedNumber)
		p.shortest, p.longest = rowPattern(`".*?"`, p.columns), rowPattern(`".*"`, p.columns)
		return true, p.out.Columns(names)
	}
	fields := p.plain.FindAllString(record, -1)
	if len(fields) != p.columns || strings.Join(fields, ",") != record {
		match := p.shortest.FindStringSubmatch(record)
		if match == nil {
			return false, nil
		}
		if !slices.Equal(match, p.longest.FindStringSubmatch(record)) {
			return false, fmt.Errorf("the row %.200q can be read in two ways; %s", record, quoteRemedy)
		}
		fields = match[1:]
	}
	var row []vtab.Value
	for _, field := range fields {
		row = append(row, printedValue(field))
	}
	return true, p.out.Row(row)
}

const printedNumber = `-?\d+(?:\.\d+)?|-?inf|nan`

func rowPattern(text string, columns int) *regexp.Regexp {
	field := "(" + text + "|" + printedNumber + ")"
	return regexp.MustCompile("(?s)^" + strings.Repeat(field+",", columns-1) + field + "$")
}

func printedValue(field string) vtab.Value {
	if field == `"[NULL]"` {
		return vtab.Value{}
	}
	if field[0] == '"' {
		return vtab.String(field[1 : len(field)-1])
	}
	if n, err := strconv.ParseInt(field, 10, 64); err == nil {
		return vtab.Int(n)
	}
	number, _ := strconv.ParseFloat(field, 64) // the pattern let nothing else through
	return vtab.Float(number)
}
