// Package prose joins words into sentences.
package prose

import "strings"

// JoinAnd lists items as a sentence does: "a, b and c".
func JoinAnd(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// After returns text behind its lead, or nothing if there is no text.
func After(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// Capital starts our own words with a capital letter. A name from a trace must stay as it is.
func Capital(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// JoinOr lists choices as a sentence does: "a, b or c".
func JoinOr[Choice ~string](choices []Choice) (text string) {
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			text += " or "
		default:
			text += ", "
		}
		text += string(choice)
	}
	return text
}
