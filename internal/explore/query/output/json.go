package output

import (
	"bufio"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/capture/capture/internal/explore/query/vtab"
)

const schemaVersion = 1

// jsonFormat prints each row as an object on a line of its own.
type jsonFormat struct {
	out  *bufio.Writer
	keys []string // quoted
	rows int
}

func (f *jsonFormat) begin(columns []string) {
	for _, name := range columns {
		// A join often repeats a name, which would lose a value. SQLite numbers them this way too.
		key := quote(name)
		for n := 1; slices.Contains(f.keys, key); n++ {
			key = quote(name + ":" + strconv.Itoa(n))
		}
		f.keys = append(f.keys, key)
	}
	fmt.Fprintf(f.out, "{\n  \"schema_version\": %d,\n  \"columns\": [%s],\n  \"rows\": [", schemaVersion, strings.Join(f.keys, ", "))
}

func (f *jsonFormat) row(values []vtab.Value) {
	line := f.out.AvailableBuffer()
	if f.rows++; f.rows > 1 {
		line = append(line, ',')
	}
	line = append(line, "\n    {"...)
	for i, value := range values {
		if i > 0 {
			line = append(line, ", "...)
		}
		line = append(append(append(line, f.keys[i]...), ": "...), jsonValue(value)...)
	}
	_, _ = f.out.Write(append(line, '}'))
}

func (f *jsonFormat) end() { fmt.Fprint(f.out, "\n  ]\n}\n") }

func jsonValue(v vtab.Value) string {
	switch {
	case v.Kind == vtab.Null, v.Kind == vtab.Real && math.IsInf(v.Real(), 0):
		return "null"
	case v.Kind.IsNumber():
		return plain(v)
	}
	return quote(plain(v))
}

// quote also escapes what JSON allows but a terminal acts on, which encoding/json does not.
func quote(text string) string {
	var quoted strings.Builder
	quoted.Grow(len(text) + 2)
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(r)
		case r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}
