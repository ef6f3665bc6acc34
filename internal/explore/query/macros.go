package query

import (
	"fmt"
	"slices"
	"strings"
)

// Bounds on a statement's macros, which may call themselves or double at each step.
const (
	maxExpandedBytes = 4 << 20
	maxExpansions    = 2000
)

// unlistedMacro gives its arguments, however many, without their parentheses.
const unlistedMacro = "_unlisted"

// macro is CREATE PERFETTO MACRO name(PARAMETER TYPE, ...) RETURNS TYPE AS body.
type macro struct {
	parameters []string
	body       statement
}

// items splits a list at its commas.
func (s statement) items() (items []statement) {
	for rest := s; len(rest) > 0; {
		var item statement
		item, rest, _ = rest.split(",")
		items = append(items, item)
	}
	return items
}

// enclosed returns what is between a first parenthesis and the one that closes it.
func (s statement) enclosed() (inside statement, ok bool) {
	if rest, opens := s.cut("("); opens {
		inside, _, ok = rest.split(")")
	}
	return inside, ok
}

// declared lists the names in "(name TYPE, ...)".
func (s statement) declared() (names []string, ok bool) {
	list, ok := s.enclosed()
	for _, item := range list.items() {
		if len(item) == 0 {
			return nil, false
		}
		names = append(names, item[0].name())
	}
	return names, ok
}

func (s *session) createMacro(name string, signature, body statement) error {
	parameters, ok := signature.declared()
	if !ok {
		return mistake("CREATE PERFETTO MACRO needs (PARAMETERS) RETURNS TYPE")
	}
	s.macros[strings.ToLower(name)] = macro{parameters, body}
	return nil
}

// firstCall returns where "name!(" starts, or -1.
func (s statement) firstCall() int {
	for i := 1; i+1 < len(s); i++ {
		if s[i].text == "!" && s[i+1].text == "(" {
			return i - 1
		}
	}
	return -1
}

// expand returns a script of one statement, in which each call of a macro has become its body.
func (s *session) expand(words statement) (*Script, error) {
	script := s.script
	for count, at := 0, words.firstCall(); at >= 0; count, at = count+1, words.firstCall() {
		name := words[at].name()
		m, isKnown := s.macros[strings.ToLower(name)]
		list, isClosed := words[at+2:].enclosed()
		arguments := list.items()
		switch {
		case name == unlistedMacro && isClosed:
			m, arguments = macro{[]string{"list"}, tokenize("$list")}, []statement{list}
		case !isKnown && name == intersectMacro && len(arguments) == 2:
			body, err := intersectionQuery(script, arguments[0], arguments[1])
			if m, arguments = (macro{body: tokenize(body)}), nil; err != nil {
				return nil, err
			}
		case !isKnown:
			return nil, mistake("no such macro: " + name + "\n" + fullEngineHint)
		case !isClosed || len(arguments) != len(m.parameters):
			return nil, mistake(fmt.Sprintf("the macro %s takes (%s)", name, strings.Join(m.parameters, ", ")))
		}
		var text strings.Builder
		text.WriteString(script.source(words[:at]) + " ")
		for i, word := range m.body {
			if i > 0 && m.body[:i].end() < word.offset {
				text.WriteByte(' ')
			}
			if place := slices.IndexFunc(m.parameters, func(p string) bool { return word.is("$" + p) }); place >= 0 {
				word.text = script.source(arguments[place])
			}
			if text.WriteString(word.text); text.Len() > maxExpandedBytes || count == maxExpansions {
				return nil, mistake("the macro " + name + " calls itself, or expands to over 4 MiB or 2,000 calls")
			}
		}
		text.WriteString(" " + script.source(words[at+4+len(list):]))
		words = tokenize(text.String())
		script = &Script{name: script.name, text: text.String(), statements: []statement{words}}
	}
	return script, nil
}
