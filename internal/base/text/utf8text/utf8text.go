// Package utf8text turns bytes from files and traces into UTF-8.
package utf8text

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes what starts with a byte order mark, and leaves the mark out. All else passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is NewReader for bytes in memory.
func Decode(data []byte) []byte {
	text, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // neither reader fails
	return text
}

// Repair leaves out the bytes that are no UTF-8, such as the half of a character at which the kernel cut a name.
func Repair(text string) string { return strings.ToValidUTF8(text, "") }
