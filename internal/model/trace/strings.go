package trace

import "strings"

// StringID names an interned string. Equal strings have equal ids, ids are dense, and the same
// file always gives the same ones.
type StringID int32

// NoString is the empty string, which SQL shows as NULL.
const NoString StringID = 0

// Text returns an interned string.
func (t *Trace) Text(id StringID) string {
	if id == NoString {
		return ""
	}
	return t.strings.texts[id]
}

// StringCount is one more than the greatest StringID: the size for a list indexed by it.
func (t *Trace) StringCount() int { return max(1, len(t.strings.texts)) }

// FindString returns the id of a string, if the trace holds it.
func (t *Trace) FindString(text string) (StringID, bool) {
	id, ok := t.strings.ids[text]
	return id, ok
}

type stringTable struct {
	texts []string
	ids   map[string]StringID
	// kills marks the names of lmkd's slices, which spares a look at the text of every slice.
	kills []bool
}

func (s *stringTable) isKill(id StringID) bool { return int(id) < len(s.kills) && s.kills[id] }

func newStringTable() stringTable {
	return stringTable{texts: []string{""}, ids: map[string]StringID{"": NoString}}
}

func (s *stringTable) internBytes(text []byte) StringID {
	if id, ok := s.ids[string(text)]; ok {
		return id
	}
	return s.add(string(text))
}

func (s *stringTable) intern(text string) StringID {
	if id, ok := s.ids[text]; ok {
		return id
	}
	return s.add(text)
}

func (s *stringTable) add(text string) StringID {
	id := StringID(len(s.texts))
	s.texts = append(s.texts, text)
	s.ids[text] = id
	if strings.HasPrefix(text, "lmk,") {
		s.kills = append(append(s.kills, make([]bool, int(id)-len(s.kills))...), true)
	}
	return id
}
