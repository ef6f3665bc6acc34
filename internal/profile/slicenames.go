package profile

import "strings"

// WithoutSerialNumbers makes one name of those that differ only in a frame id, fence, tid or time:
// "Choreographer#doFrame 5120" loses its number, and "(owner tid: 812)" becomes "(owner tid: N)".
// A number that is part of a word, a message code ("#159") or a source line ("A.kt:12") stays.
func WithoutSerialNumbers(name string) string {
	if !strings.ContainsAny(name, digits) {
		return name
	}
	var short strings.Builder
	for i := 0; i < len(name); {
		length := 0
		if i > 0 && strings.IndexByte(" (=", name[i-1]) >= 0 {
			length = numberLength(name[i:])
		}
		switch {
		case length == 0:
			short.WriteByte(name[i])
			i++
		case i+length == len(name) && name[i-1] == ' ':
			return strings.TrimRight(short.String(), " :")
		default:
			short.WriteByte('N')
			i += length
		}
	}
	return short.String()
}

const digits = "0123456789"

// numberLength returns the length of the whole, decimal or hexadecimal number that text begins with.
func numberLength(text string) int {
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		return len(text) - len(strings.TrimLeft(hex, digits+"abcdefABCDEF"))
	}
	unsigned := strings.TrimPrefix(text, "-")
	rest := strings.TrimLeft(unsigned, digits)
	if len(rest) == len(unsigned) {
		return 0
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok && strings.IndexAny(fraction, digits) == 0 {
		return len(text) - len(strings.TrimLeft(fraction, digits)) // a unit may follow
	}
	if rest != "" && strings.IndexByte(" ),", rest[0]) < 0 {
		return 0
	}
	return len(text) - len(rest)
}
