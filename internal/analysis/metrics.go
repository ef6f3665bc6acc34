package analysis

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Metrics are a report's figures by name, such as "startup.duration_ms". A name starts with its
// topic, ends with its unit and holds no pid. What was not measured has no entry.
type Metrics map[string]float64

// Names returns the metrics' names in order.
func (m Metrics) Names() []string { return slices.Sorted(maps.Keys(m)) }

// Direction says which way a metric improves.
type Direction int

// The directions.
const (
	LowerIsBetter Direction = iota
	HigherIsBetter
	// Neutral metrics describe the run, as the number of frames does; a change is no regression.
	Neutral
)

// MetricInfo describes a metric that a report can hold.
type MetricInfo struct {
	// Name may hold a * where the trace supplies a part, such as the name of a power rail.
	Name      string
	Direction Direction
	Meaning   string
}

// KnownMetrics lists every metric, topic by topic.
func KnownMetrics() []MetricInfo {
	var all []MetricInfo
	for _, topic := range topics() {
		all = append(all, topic.metrics()...)
	}
	return all
}

// LookupMetric describes the named metric, or returns false when no report can hold it.
func LookupMetric(name string) (MetricInfo, bool) {
	info, _, ok := lookupMetric(name)
	return info, ok
}

func lookupMetric(name string) (MetricInfo, Topic, bool) {
	for _, topic := range topics() {
		for _, info := range topic.metrics() {
			if matches, _ := path.Match(info.Name, name); matches {
				return info, topic.name, true
			}
		}
	}
	return MetricInfo{}, "", false
}

// MetricDirection says which way the named metric improves. An unknown one is Neutral.
func MetricDirection(name string) Direction {
	if info, ok := LookupMetric(name); ok {
		return info.Direction
	}
	return Neutral
}

// MetricUnit returns the unit that a metric's name ends with, such as "ms", or "" for a count.
func MetricUnit(name string) string {
	for _, unit := range [][2]string{
		{"_mb_per_s", "MB/s"}, {"_per_s", "/s"}, {"_per_min", "/min"}, {"_ms", "ms"}, {"_pct", "%"}, {"_mb", "MB"},
		{"_bytes", "B"}, {"_mhz", "MHz"}, {"_mw", "mW"}, {"_mj", "mJ"}, {"_ma", "mA"}, {"_mah", "mAh"}, {"_celsius", "°C"},
	} {
		if strings.HasSuffix(name, unit[0]) {
			return unit[1]
		}
	}
	return ""
}

// metricWord turns a name from a trace into a part of a metric's name: "GPU % Busy" is "gpu_busy".
func metricWord(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "_")
}
