package android

import (
	"slices"
	"strings"
	"unicode"

	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// familySize is how many names must differ only in their numbers for those to count as serial
// numbers. Fewer are likelier the steps of one job, as "phase1" and "phase2" are.
const familySize = 4

// SliceNames is the one rule by which slices that differ only in a number share a name.
type SliceNames struct {
	// names is indexed by StringID.
	names []string
}

// NameSlices names the slices of a trace. The mapping, which restores Java names, may be nil.
func NameSlices(t *trace.Trace, mapping *r8.Mapping) SliceNames {
	names := make([]string, t.StringCount())
	// members counts each family's names, and families has the family of each name.
	members, families := map[string]int{}, map[string]string{}
	for i := range names {
		if id := trace.StringID(i); len(t.SlicesWithName(id)) > 0 {
			name := withoutSerialNumbers(mapping.SliceName(t.Text(id)))
			if _, isKnown := families[name]; !isKnown {
				families[name] = FamilyOf(name)
				members[families[name]]++
			}
			names[i] = name
		}
	}
	for i, name := range names {
		if family := families[name]; members[family] >= familySize {
			names[i] = family
		}
	}
	return SliceNames{names}
}

// Of returns what the slices that have a name are called.
func (n SliceNames) Of(name trace.StringID) string { return n.names[name] }

// FamilyOf gives the name that a slice shares if it is one of many: "row_N" for "row_17". The numbers
// in a class's name, a source line or a message code tell different code apart, so those stay.
func FamilyOf(name string) string {
	namesCode := func(mark string) bool { return strings.Contains(name, mark) }
	if slices.ContainsFunc([]string{"$", ".kt:", ".java:", "Handler: "}, namesCode) || RuntimeKindOf(name) != "" {
		return name
	}
	return WithoutNumbers(name)
}

// WithoutNumbers has N for each run of digits.
func WithoutNumbers(name string) string {
	var text strings.Builder
	inNumber := false
	for _, r := range name {
		if !unicode.IsDigit(r) {
			text.WriteRune(r)
		} else if !inNumber {
			text.WriteByte('N')
		}
		inNumber = unicode.IsDigit(r)
	}
	return text.String()
}
