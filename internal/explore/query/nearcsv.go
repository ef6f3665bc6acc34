package query

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// maxRecordLines bounds the search for the end of a text that holds line breaks.
const maxRecordLines = 2000

const quoteRemedy = `trace_processor does not escape quotes; select REPLACE(column, '"', '''') or HEX(column) instead`

// readResults reads what trace_processor prints: results apart by an empty line, each a quoted header
// and then rows of bare numbers and of text in quotes, with no escapes at all. It returns where the
// last result starts.
func readResults(r io.Reader, out Sink) (last int64, err error) {
	lines := bufio.NewReader(r)
	var offset int64
	record, pending, columns := "", 0, 0
	for {
		line, err := lines.ReadString('\n')
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return 0, err
		case line == "" && pending == 0:
			return last, nil
		case line == "" || pending > maxRecordLines:
			return 0, fmt.Errorf("cannot read trace_processor's output at %.200q; %s", record, quoteRemedy)
		}
		if columns == 0 && pending == 0 && strings.TrimSpace(line) != "" {
			last = offset
		}
		offset += int64(len(line))
		record, pending = record+strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), pending+1
		var whole bool
		if columns, whole, err = readRecord(record, columns, out); err != nil {
			return 0, err
		} else if record += "\n"; whole {
			record, pending = "", 0
		}
	}
}

// readRecord takes a header if columns is 0, and otherwise a row. It returns the number of columns
// that the next record must have, and false if this one goes on in the next line.
func readRecord(record string, columns int, out Sink) (int, bool, error) {
	switch {
	case record == "":
		return 0, true, nil
	case columns == 0 && (len(record) < 2 || record[0] != '"' || !strings.HasSuffix(record, `"`)):
		return 0, false, nil
	case columns == 0:
		names := strings.Split(record[1:len(record)-1], `","`)
		return len(names), true, out.Columns(names)
	}
	s := splitter{record: record, row: make([]vtab.Value, columns), deadEnds: map[[2]int]bool{}}
	switch s.split(0, 0); len(s.readings) {
	case 0:
		return columns, false, nil
	case 1:
		return columns, true, out.Row(s.readings[0])
	}
	return 0, false, fmt.Errorf("the row %.200q can be read in two ways; %s", record, quoteRemedy)
}

// splitter finds the ways, up to two, in which a record is a row with the right number of fields.
type splitter struct {
	record   string
	row      []vtab.Value
	readings [][]vtab.Value
	deadEnds map[[2]int]bool // by column and offset
}

func (s *splitter) split(column, offset int) {
	if column == len(s.row) || offset > len(s.record) {
		if column == len(s.row) && offset > len(s.record) {
			s.readings = append(s.readings, append([]vtab.Value(nil), s.row...))
		}
		return
	}
	rest := s.record[offset:]
	if !strings.HasPrefix(rest, `"`) {
		field, _, _ := strings.Cut(rest, ",")
		if number, ok := parseNumber(field); ok {
			s.row[column] = number
			s.split(column+1, offset+len(field)+1)
		}
		return
	}
	found, place := len(s.readings), [2]int{column, offset}
	if s.deadEnds[place] {
		return
	}
	for end := 1; end < len(rest) && len(s.readings) < 2; end++ {
		if rest[end] == '"' && (end+1 == len(rest) || rest[end+1] == ',') {
			if s.row[column] = vtab.String(rest[1:end]); rest[1:end] == "[NULL]" {
				s.row[column] = vtab.Value{}
			}
			s.split(column+1, offset+end+2)
		}
	}
	if len(s.readings) == found {
		s.deadEnds[place] = true
	}
}

func parseNumber(field string) (vtab.Value, bool) {
	if n, err := strconv.ParseInt(field, 10, 64); err == nil {
		return vtab.Int(n), true
	}
	f, err := strconv.ParseFloat(field, 64)
	return vtab.Float(f), err == nil
}
