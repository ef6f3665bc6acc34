package compare

import (
	"maps"
	"math"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
)

const (
	// maxStackChanges bounds the changes of each measure.
	maxStackChanges = 5
	// leastStackShare of a side's total is what a stack must change by to be listed.
	leastStackShare = 0.02
)

// StackChange is a call stack whose cost changed. Its figures are medians over the runs.
type StackChange struct {
	Measure stacks.Measure `json:"measure"`
	// Stack has the innermost few functions, and the app's innermost.
	Stack  string  `json:"stack"`
	Base   float64 `json:"base"`
	New    float64 `json:"new"`
	Change float64 `json:"change"`
	// P is as for a slice.
	P *float64 `json:"p,omitempty"`
}

// changedStacks lists, for each measure that both sides have, the stacks that changed most.
func changedStacks(base, next []*Run) (changes []StackChange) {
	for _, measure := range stacks.Measures() {
		lacksIt := func(r *Run) bool {
			_, isMeasured := r.Stacks[stacks.Site{Measure: measure}]
			return !isMeasured
		}
		base, next := slices.DeleteFunc(slices.Clone(base), lacksIt), slices.DeleteFunc(slices.Clone(next), lacksIt)
		if len(base) > 0 && len(next) > 0 {
			changes = append(changes, changesOf(measure, base, next)...)
		}
	}
	return changes
}

func changesOf(measure stacks.Measure, base, next []*Run) (changes []StackChange) {
	sides := func(stack string) (before, after *Summary) {
		cost := func(run *Run) float64 { return run.Stacks[stacks.Site{Measure: measure, Stack: stack}] }
		return summaryOf(base, cost), summaryOf(next, cost)
	}
	names := map[string]bool{}
	for _, run := range slices.Concat(base, next) {
		for site := range run.Stacks {
			if site.Measure == measure && site.Stack != "" {
				names[site.Stack] = true
			}
		}
	}
	baseTotal, newTotal := sides("")
	for _, stack := range slices.Sorted(maps.Keys(names)) {
		before, after := sides(stack)
		change := StackChange{Measure: measure, Stack: stack, Base: before.Median, New: after.Median, Change: tidy(after.Median - before.Median)}
		if math.Abs(change.Change) < max(measure.Noise(), leastStackShare*max(baseTotal.Median, newTotal.Median)) {
			continue
		}
		if p, ok := test(before, after); ok {
			change.P = &p
		}
		if change.P == nil || *change.P <= alpha {
			changes = append(changes, change)
		}
	}
	return tally.GreatestFirst(changes, maxStackChanges, func(c StackChange) float64 { return math.Abs(c.Change) })
}
