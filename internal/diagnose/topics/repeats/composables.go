package repeats

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Composable is the times that one composable function ran.
type Composable struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Self leaves out the composables that it called.
	Self units.Duration `json:"self_ms"`
}

func composables(s *analysis.Scope) []Composable {
	t := s.Trace
	var all tally.ByKey[trace.StringID, Composable]
	for _, id := range s.Slices(t.SlicesNamed(func(name string) bool { return android.Composable(name) != "" })) {
		slice := t.Slices.At(id)
		if slice.Dur <= 0 || s.LostItsEnd(id) || !s.CoversThread(t.SliceThread(id)) {
			continue
		}
		dur := s.TimeOf(id)
		row, _ := all.At(slice.Name)
		row.Name, row.Count, row.Self = s.Paths.WorkName(id), row.Count+1, row.Self+dur
		if parent := slice.Parent; parent != trace.NoSlice && t.Slices.At(parent).Dur > 0 && s.HasSlice(parent) {
			caller, _ := all.At(t.Slices.Name(parent))
			caller.Self -= dur
		}
	}
	rows := slices.DeleteFunc(all.List(), func(c Composable) bool { return c.Count == 0 })
	return tally.GreatestFirst(rows, analysis.MaxRows, func(c Composable) units.Duration { return c.Self })
}
