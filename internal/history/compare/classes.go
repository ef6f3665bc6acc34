package compare

import (
	"maps"
	"math"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/topics/javaheap"
	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/render/doc"
)

// ClassChange is a class whose instances retain more or less. Its figures are medians over the runs.
type ClassChange struct {
	Name      string      `json:"name"`
	BaseCount float64     `json:"base_count"`
	NewCount  float64     `json:"new_count"`
	Base      units.Bytes `json:"base_retained_bytes"`
	New       units.Bytes `json:"new_retained_bytes"`
	// Holder keeps more of them than any other, on the side that has more.
	Holder string `json:"held_by"`
}

func classesOf(dumped *javaheap.Result) map[string]javaheap.Class {
	classes := map[string]javaheap.Class{}
	for _, class := range dumped.Processes[0].All {
		classes[class.Name] = class
	}
	return classes
}

// changedClasses lists the classes of the runs' heap dumps that changed most. An array or a collection
// counts half, so that it follows the class that it serves.
func changedClasses(base, next []*Run) (changes []ClassChange) {
	const most, leastChange = 10, 1000
	lacksDump := func(r *Run) bool { return r.classes == nil }
	base, next = slices.DeleteFunc(slices.Clone(base), lacksDump), slices.DeleteFunc(slices.Clone(next), lacksDump)
	if len(base) == 0 || len(next) == 0 {
		return nil
	}
	largest := map[string]javaheap.Class{}
	for _, run := range slices.Concat(base, next) {
		for name, class := range run.classes {
			if class.Retained >= largest[name].Retained {
				largest[name] = class
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(largest)) {
		retained := func(r *Run) float64 { return float64(r.classes[name].Retained) }
		count := func(r *Run) float64 { return float64(r.classes[name].Count) }
		before, after := summaryOf(base, retained), summaryOf(next, retained)
		if math.Abs(after.Median-before.Median) < leastChange {
			continue
		}
		if p, ok := test(before, after); !ok || p <= alpha {
			changes = append(changes, ClassChange{
				name, summaryOf(base, count).Median, summaryOf(next, count).Median, units.Bytes(before.Median), units.Bytes(after.Median), largest[name].Holder,
			})
		}
	}
	return tally.GreatestFirst(changes, most, func(c ClassChange) units.Bytes {
		if heap.IsPlumbing(c.Name) {
			return max(c.New-c.Base, c.Base-c.New) / 2
		}
		return max(c.New-c.Base, c.Base-c.New)
	})
}

func (g *Group) classTable() doc.Table {
	return doc.NewTable(g.Classes, []string{"classes that changed most (retained)", ">base", ">new", ">count", "largest holder"}, func(c ClassChange) []string {
		return []string{c.Name, c.Base.String(), c.New.String(), units.Number(int64(c.BaseCount)) + " → " + units.Number(int64(c.NewCount)), c.Holder}
	})
}
