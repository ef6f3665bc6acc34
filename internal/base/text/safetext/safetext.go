// Package safetext keeps text from traces, devices and users inert where it is shown.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
)

// Line makes s safe to print as part of one terminal line. Control characters, line breaks and
// bidirectional overrides become visible escapes, and invalid UTF-8 becomes U+FFFD.
func Line(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, isActive) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if isActive(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Block is Line for text that may keep its line breaks.
func Block(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Line(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

func isActive(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
