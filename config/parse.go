package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/capture/capture/internal/base/pb"
)

const (
	maxNesting = 64
	endOfText  = -1
)

// parser reads the union of protobuf's text format and the grammar of `perfetto --txt`.
//
// prototext cannot do this job: it drops the fields that it has no schema for, keeps no
// positions, and refuses what only Perfetto allows (no colon before a value, "=" for the colon,
// line breaks in strings). Where the two disagree, on numbers with a leading zero, Perfetto wins.
type parser struct {
	file, rest   string
	line, column int32
}

func parse(file, text string) (*pb.TextField, error) {
	p := &parser{file: file, rest: text, line: 1, column: 1}
	root := &pb.TextField{File: file}
	return root, p.fields(root, endOfText, 0)
}

// fields reads the fields of a message, up to and including its closing character.
func (p *parser) fields(message *pb.TextField, closing rune, depth int) error {
	if depth > maxNesting {
		return p.errorf("blocks are nested more than %d deep", maxNesting)
	}
	for {
		switch next := p.peek(); {
		case next == closing:
			p.accept(closing)
			return nil
		case next == endOfText:
			return fieldError(message, "the block %s is never closed: a %q is missing", message.Name, closing)
		case next != '_' && !isLetter(next):
			return p.unexpected("a field name")
		}
		field := &pb.TextField{File: p.file, Line: p.line, Column: p.column}
		field.Name = p.takeWhile(isWordPart)
		_ = p.accept(':') || p.accept('=')
		if err := p.values(message, field, depth); err != nil {
			return err
		}
		_ = p.accept(';') || p.accept(',')
	}
}

// values adds field to message, or a copy of it for each element of a [list].
func (p *parser) values(message, field *pb.TextField, depth int) error {
	if !p.accept('[') {
		message.Fields = append(message.Fields, field)
		return p.value(field, depth)
	}
	for !p.accept(']') {
		element := &pb.TextField{Name: field.Name, File: p.file, Line: p.line, Column: p.column}
		message.Fields = append(message.Fields, element)
		if err := p.value(element, depth); err != nil {
			return err
		}
		if !p.accept(',') && p.peek() != ']' {
			return p.unexpected(`"," or "]"`)
		}
	}
	return nil
}

func (p *parser) value(field *pb.TextField, depth int) error {
	next := p.peek()
	field.ValueColumn = field.Column
	if p.line == field.Line {
		field.ValueColumn = p.column
	}
	switch {
	case p.accept('{'):
		return p.fields(field, '}', depth+1)
	case p.accept('<'):
		return p.fields(field, '>', depth+1)
	case next == '"' || next == '\'':
		return p.stringValue(field)
	case next == '-' || next == '.' || isDigit(next):
		return p.numberValue(field)
	case next == '_' || isLetter(next):
		onLaterLine := p.line > field.Line
		field.Kind, field.Value = pb.TextField_WORD, []byte(p.takeWhile(isWordPart))
		if onLaterLine && strings.ContainsRune(":{", p.peek()) {
			return fieldError(field, "%s has no value", field.Name)
		}
		return nil
	}
	return p.unexpected("a value for " + field.Name)
}

// numberValue stores a number in the plain decimal form, the only one that Perfetto reads.
func (p *parser) numberValue(field *pb.TextField) error {
	text := p.takeWhile(func(r rune) bool { return isWordPart(r) || strings.ContainsRune("+-.", r) })
	field.Kind = pb.TextField_NUMBER
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	base := 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, base = hex, 16
	}
	if whole, err := strconv.ParseUint(digits, base, 64); err == nil {
		field.Value = strconv.AppendUint([]byte(sign), whole, 10)
	} else if fraction, err := strconv.ParseFloat(strings.TrimSuffix(text, "f"), 64); err == nil {
		field.Value = strconv.AppendFloat(nil, fraction, 'f', -1, 64)
	} else {
		return valueError(field, "%q is not a number; write digits only, with no unit", text)
	}
	if len(p.rest) > 1 && p.rest[0] == ',' && isDigit(rune(p.rest[1])) && field.ValueColumn != field.Column {
		return valueError(field, "write the number without commas")
	}
	return nil
}

// stringValue reads a quoted string, and joins those that follow it directly.
func (p *parser) stringValue(field *pb.TextField) error {
	field.Kind = pb.TextField_STRING
	for quote := p.peek(); quote == '"' || quote == '\''; quote = p.peek() {
		start := *p
		p.advance(1)
		for !strings.HasPrefix(p.rest, string(quote)) {
			if p.rest == "" {
				return start.errorf("this string is never closed")
			}
			var err error
			if field.Value, err = p.appendCharacter(field.Value); err != nil {
				return err
			}
		}
		p.advance(1)
		// Text straight after a string of several lines means that its quote was the next string's opening one.
		if next, _ := utf8.DecodeRuneInString(p.rest); p.line > start.line && p.rest != "" && !unicode.IsSpace(next) && !strings.ContainsRune("};,]#", next) {
			return start.errorf("this string is not closed on its line")
		}
	}
	return nil
}

func (p *parser) appendCharacter(value []byte) ([]byte, error) {
	r, size := utf8.DecodeRuneInString(p.rest)
	switch {
	case r == utf8.RuneError && size == 1:
		return nil, p.errorf("this string is not UTF-8; save the file as UTF-8")
	case r != '\\':
		p.advance(size)
		return utf8.AppendRune(value, r), nil
	case len(p.rest) > 1 && strings.ContainsRune(`'"?`, rune(p.rest[1])):
		value = append(value, p.rest[1])
		p.advance(2)
		return value, nil
	}
	r, multibyte, tail, err := strconv.UnquoteChar(p.rest, '"')
	if err != nil {
		return nil, p.errorf(`unknown escape in a string; write \\ for a backslash`)
	}
	p.advance(len(p.rest) - len(tail))
	if multibyte {
		return utf8.AppendRune(value, r), nil
	}
	return append(value, byte(r)), nil
}

// peek skips white space and comments, and returns the next character.
func (p *parser) peek() rune {
	for {
		// Web pages add no-break and zero-width spaces to what is copied from them.
		p.takeWhile(func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		if p.rest == "" {
			return endOfText
		}
		if r, _ := utf8.DecodeRuneInString(p.rest); r != '#' {
			return r
		}
		p.takeWhile(func(r rune) bool { return r != '\n' })
	}
}

func (p *parser) accept(punctuation rune) bool {
	if p.peek() != punctuation {
		return false
	}
	p.advance(min(1, len(p.rest)))
	return true
}

func (p *parser) takeWhile(wanted func(rune) bool) string {
	taken := p.rest[:len(p.rest)-len(strings.TrimLeftFunc(p.rest, wanted))]
	p.advance(len(taken))
	return taken
}

func (p *parser) advance(bytes int) {
	for _, r := range p.rest[:bytes] {
		if p.column++; r == '\n' {
			p.line, p.column = p.line+1, 1
		}
	}
	p.rest = p.rest[bytes:]
}

func (p *parser) unexpected(wanted string) error {
	found, hint := p.peek(), ""
	switch {
	case found == endOfText:
		return p.errorf("expected %s, but the file ends", wanted)
	case strings.HasPrefix(p.rest, "//") || strings.HasPrefix(p.rest, "/*"):
		hint = "; comments start with #"
	case strings.ContainsRune("“”‘’„", found):
		hint = `; use straight quotes (")`
	case strings.ContainsRune("./", found):
		hint = "; names such as packages and events need quotes"
	case found == '{' && p.line == 1 && p.column == 1:
		hint = "; a config is a text proto, not JSON"
	case found == '$':
		hint = "; shell variables are not expanded"
	}
	return p.errorf("expected %s, found %q%s", wanted, found, hint)
}

func (p *parser) errorf(format string, args ...any) error {
	return fieldError(&pb.TextField{File: p.file, Line: p.line, Column: p.column}, format, args...)
}

// fieldError reports a mistake at a field's name.
func fieldError(field *pb.TextField, format string, args ...any) error {
	at := place(field)
	if field.GetLine() > 0 {
		at = strings.TrimPrefix(fmt.Sprintf("%s:%d:%d: ", field.File, field.Line, field.Column), ":")
	}
	return fmt.Errorf("%s%s", at, fmt.Sprintf(format, args...))
}

// valueError reports a mistake at a field's value.
func valueError(field *pb.TextField, format string, args ...any) error {
	return fieldError(&pb.TextField{File: field.File, Line: field.Line, Column: field.ValueColumn}, format, args...)
}

func isLetter(r rune) bool   { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isWordPart(r rune) bool { return isLetter(r) || isDigit(r) || r == '_' }
