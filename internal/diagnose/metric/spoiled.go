package metric

import "maps"

// Spoiled has the metrics that prove nothing, each with a Doubt or the id of the verdict's problem that lost
// data. A topic's name stands for its absent metrics, which the same cause may have taken.
type Spoiled map[string]string

// Doubt is a reason, other than lost data, not to trust a metric. Manifests store it.
type Doubt string

// The doubts.
const (
	WindowNotCovered  Doubt = "window_not_covered"
	WindowInsideStall Doubt = "window_inside_stall"
	SectionMisspelt   Doubt = "section_misspelt"
	SectionUnfinished Doubt = "section_unfinished"
	SectionNotTraced  Doubt = "section_not_traced"
)

var doubtReasons = map[Doubt]string{
	WindowNotCovered:  "the trace does not cover the window; record for longer, or change the window",
	WindowInsideStall: "the window lies inside one stall of the main thread, which is over the budget; widen the window",
	SectionMisspelt:   "no slice has that name, but one has nearly that name; check its spelling",
	SectionUnfinished: "the section began, but had not ended when the trace did; record for longer",
	SectionNotTraced:  "the app's own sections were not recorded; record with --app",
}

// Why gives the reason not to trust a metric or its absence, or "".
func (s Spoiled) Why(name string, measured Values) string {
	if _, ok := measured[name]; !ok {
		name = TopicOf(name)
	}
	if s[name] == "" {
		return ""
	}
	if reason, ok := doubtReasons[Doubt(s[name])]; ok {
		return reason
	}
	return "the trace lost data that it is made from (" + s[name] + ")"
}

// Sound returns the values that are not spoiled.
func (s Spoiled) Sound(measured Values) Values {
	if len(s) == 0 {
		return measured
	}
	sound := maps.Clone(measured)
	maps.DeleteFunc(sound, func(name string, _ float64) bool { return s[name] != "" })
	return sound
}
