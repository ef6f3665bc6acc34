// Package query runs SQL on a trace, with the tables and much of the dialect of Perfetto's
// trace_processor.
package query

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/utf8text"
)

const maxScriptBytes = 1 << 20

// Error is a fault in the user's SQL.
type Error struct {
	Script  string
	Line    int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s, line %d: %s", e.Script, e.Line, e.Message)
}

// Script is SQL, split into statements.
type Script struct {
	name, text string
	statements []statement
}

// statement is the tokens between two semicolons.
type statement []token

// Read reads a script in UTF-8, or in UTF-16 with a byte order mark. name appears in errors.
func Read(name string, r io.Reader) (*Script, error) {
	data, err := io.ReadAll(io.LimitReader(utf8text.NewReader(r), maxScriptBytes+1))
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(data, 0):
		const why = "it is binary, or UTF-16 without a byte order mark"
		return nil, fmt.Errorf("%s is not SQL: %s; save it as UTF-8", name, why)
	case len(data) > maxScriptBytes:
		return nil, fmt.Errorf("%s is over the limit of %d MiB for SQL", name, maxScriptBytes>>20)
	}
	s := &Script{name: name, text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))}
	var current statement
	for _, token := range append(tokenize(s.text), token{text: ";"}) {
		if problem := token.problem(); problem != "" {
			return nil, s.errorAt(token.offset, problem)
		}
		if token.text != ";" || current.isOpenTrigger() && token.offset > 0 {
			current = append(current, token)
		} else if len(current) > 0 {
			s.statements, current = append(s.statements, current), nil
		}
	}
	if len(s.statements) == 0 {
		return nil, errors.New(name + " holds no SQL")
	}
	return s, nil
}

// Queries counts the statements that ask for rows. Only the last one's are kept.
func (s *Script) Queries() int {
	count := 0
	for _, statement := range s.statements {
		if statement.isQuery() {
			count++
		}
	}
	return count
}

// lastQuery returns the number of the statement whose rows are the result.
func (s *Script) lastQuery() int {
	for i, statement := range slices.Backward(s.statements) {
		if statement.isQuery() {
			return i
		}
	}
	return len(s.statements) - 1
}

// source returns the text from the first of some tokens to the last.
func (s *Script) source(tokens statement) string {
	if len(tokens) == 0 {
		return ""
	}
	return s.text[tokens[0].offset:tokens.end()]
}

// NeedsFullEngine reports whether the SQL asks for what only trace_processor has.
func (e *Error) NeedsFullEngine() bool { return strings.HasSuffix(e.Message, fullEngineHint) }

func (s *Script) errorAt(offset int, message string) *Error {
	return &Error{s.name, 1 + strings.Count(s.text[:offset], "\n"), message}
}

func (s statement) end() int { return s[len(s)-1].offset + len(s[len(s)-1].text) }

// isOpenTrigger reports whether a semicolon would only end one of a trigger's steps.
func (s statement) isOpenTrigger() bool {
	if len(s) < 3 || !s[0].is("CREATE") || !s[1].is("TRIGGER") && !s[2].is("TRIGGER") {
		return false
	}
	return !s[len(s)-2].is(";") || !s[len(s)-1].is("END")
}

func (s statement) isQuery() bool { return s[0].isAny("SELECT", "WITH", "VALUES", "EXPLAIN") }

// cut removes the given keywords from the statement's start, if they are all there.
func (s statement) cut(keywords ...string) (rest statement, ok bool) {
	if len(s) < len(keywords) || !slices.EqualFunc(s[:len(keywords)], keywords, token.is) {
		return s, false
	}
	return s[len(keywords):], true
}

// split cuts the statement around the first keyword or sign that is outside parentheses.
func (s statement) split(separator string) (before, after statement, ok bool) {
	depth := 0
	for i, token := range s {
		switch {
		case depth == 0 && token.is(separator):
			return s[:i], s[i+1:], true
		case token.is("("):
			depth++
		case token.is(")"):
			depth--
		}
	}
	return s, nil, false
}
