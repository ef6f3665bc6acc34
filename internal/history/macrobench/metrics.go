package macrobench

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/metric"
)

// Samples has an iteration's values of each sampled metric, such as one for each frame.
type Samples map[string][]float64

// addSamples makes the iteration one run, since its frames are not independent of one another.
func (it *Iteration) addSamples(name string, values []float64) {
	slices.Sort(values)
	it.Samples[name] = values
	for _, percent := range []int{50, 90, 95, 99} {
		it.Metrics[name+"_p"+strconv.Itoa(percent)] = tally.Percentile(values, percent)
	}
}

// Pooled gives a metric such as frameOverrunMs_p99 as Macrobenchmark's own report does: over the samples
// of all iterations, and between the two nearest. It is nil for any other metric.
func Pooled(name string, iterations []Samples) *float64 {
	end := strings.LastIndex(name, "_p")
	if end < 0 {
		return nil
	}
	var all []float64
	for _, samples := range iterations {
		all = append(all, samples[name[:end]]...)
	}
	percent, err := strconv.Atoi(name[end+len("_p"):])
	if err != nil || len(all) == 0 || percent < 0 || percent > 100 {
		return nil
	}
	slices.Sort(all)
	place := float64(percent) / 100 * float64(len(all)-1)
	below := int(place)
	above := min(below+1, len(all)-1)
	return new(all[below] + (place-float64(below))*(all[above]-all[below]))
}

// builtIn matches the library's own counts and sums, for which 0 is a result like any other.
var builtIn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(art[A-Z]|gfx|frameCount$|allocationCount$)`) })

// sectionOf returns the label of the TraceSectionMetric whose metric has this ending, or false.
func sectionOf(name, ending string) (string, bool) {
	label, hasEnding := strings.CutSuffix(name, ending)
	return label, hasEnding && !builtIn().MatchString(name)
}

// dropIdleSections takes out the 0 ms that Macrobenchmark gives a section, or a display, which never came.
func (it *Iteration) dropIdleSections() {
	for name, value := range it.Metrics {
		for _, ending := range []string{"SumMs", "MinMs", "MaxMs", "FirstMs", "AverageMs", "Ms"} {
			label, isSection := sectionOf(name, ending)
			if !isSection {
				continue
			}
			if value == 0 && it.Metrics[label+"Count"] == 0 {
				delete(it.Metrics, name)
				it.NotMeasured[name] = "its 0 ms says that " + label + " never ran"
			}
			break
		}
	}
}

// Describe lists an iteration's metrics, and says which way each improves.
func (it *Iteration) Describe() (metrics metric.Catalogue) {
	for _, name := range slices.Concat(it.Metrics.Names(), slices.Collect(maps.Keys(it.NotMeasured))) {
		info := metric.Lower(name, "")
		if slices.Contains([]string{"frameCount", "gfxFrameTotalCount", "batteryStartMah", "batteryEndMah"}, name) {
			info = metric.Fact(name, "")
		}
		_, isCount := sectionOf(name, "Count")
		_, isSum := sectionOf(name, "SumMs")
		info.UserNamed = isCount || isSum
		metrics = append(metrics, info)
	}
	return metrics
}
