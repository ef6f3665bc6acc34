package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a quoted text or name, or a single sign.
type token struct {
	text   string
	offset int
}

const quotes = "'\"`["

// tokenize knows just enough SQL to find where statements end and what they name. It drops comments.
func tokenize(sql string) []token {
	var tokens []token
	for offset := 0; offset < len(sql); {
		rest, length := sql[offset:], 1
		switch {
		case strings.HasPrefix(rest, "--"):
			offset += lengthThrough(rest, 2, "\n")
			continue
		case strings.HasPrefix(rest, "/*"):
			offset += lengthThrough(rest, 2, "*/")
			continue
		case strings.IndexByte(" \t\n\f", rest[0]) >= 0:
			offset++
			continue
		case rest[0] == '[':
			length = lengthThrough(rest, 1, "]")
		case strings.IndexByte(quotes, rest[0]) >= 0:
			length = lengthThrough(rest, 1, rest[:1])
			for length < len(rest) && rest[length] == rest[0] { // a doubled quote stands for itself
				length = lengthThrough(rest, length+1, rest[:1])
			}
		case isWordByte(rest[0]):
			for length < len(rest) && isWordByte(rest[length]) {
				length++
			}
		}
		tokens = append(tokens, token{rest[:length], offset})
		offset += length
	}
	return tokens
}

// lengthThrough returns the length of text up to and including the first closer from a position on.
func lengthThrough(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

func isWordByte(b byte) bool {
	return b >= utf8.RuneSelf || b == '_' || b == '$' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}

func (t token) is(keyword string) bool { return strings.EqualFold(t.text, keyword) }

func (t token) isAny(keywords ...string) bool { return slices.ContainsFunc(keywords, t.is) }

func (t token) isQuoted() bool { return strings.IndexByte(quotes, t.text[0]) >= 0 }

// name returns the token without its quotes.
func (t token) name() string {
	if t.isQuoted() && len(t.text) >= 2 {
		return t.text[1 : len(t.text)-1]
	}
	return t.text
}

// problem describes what an editor did to the token that SQLite would misread, if anything.
func (t token) problem() string {
	if strings.ContainsRune(t.text, utf8.RuneError) {
		return fmt.Sprintf("%s is not in UTF-8; save the SQL as UTF-8", t.text)
	}
	if i := strings.IndexFunc(t.text, isTypography); i >= 0 && !t.isQuoted() {
		r, _ := utf8.DecodeRuneInString(t.text[i:])
		return fmt.Sprintf("%q holds %U, which SQL does not know; retype it with plain quotes and spaces", t.text, r)
	}
	return ""
}

func isTypography(r rune) bool { return unicode.In(r, unicode.Pi, unicode.Pf, unicode.Zs, unicode.Cf) }
