package metric

import "maps"

// Spoiled has the metrics that lost data may have made wrong, each with the id of the verdict's problem.
// A topic's name stands for its absent metrics, which the loss may have taken.
type Spoiled map[string]string

// Why gives the reason not to trust a metric or its absence, or "".
func (s Spoiled) Why(name string, measured Values) string {
	if _, ok := measured[name]; !ok {
		name = TopicOf(name)
	}
	if s[name] == "" {
		return ""
	}
	return "the trace lost data that it is made from (" + s[name] + ")"
}

// Sound returns the values that no loss has touched.
func (s Spoiled) Sound(measured Values) Values {
	if len(s) == 0 {
		return measured
	}
	sound := maps.Clone(measured)
	maps.DeleteFunc(sound, func(name string, _ float64) bool { return s[name] != "" })
	return sound
}
