package profile

import (
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// Difference returns the change from base's profile to t's. Functions are paired by name, so the
// traces may be of different builds; baseMapping restores the names in base.
func Difference(t, base *trace.Trace, o Options, baseMapping *r8.Mapping) (*Profile, error) {
	inBase := SourcesIn(base)
	inBoth := slices.DeleteFunc(SourcesIn(t), func(s Source) bool { return !slices.Contains(inBase, s) })
	resolved, err := o.resolve(inBoth)
	if err != nil { // Build says which trace lacks what
		if resolved, err = o.resolve(SourcesIn(t)); err != nil {
			return nil, withLosses(err, t)
		}
	}
	baseOptions := resolved
	baseOptions.Mapping = baseMapping
	after, err := Build(t, resolved)
	if err != nil {
		return nil, err
	}
	before, err := Build(base, baseOptions)
	if err != nil {
		return nil, fmt.Errorf("in the base: %w", err)
	}
	return after.subtract(before)
}

// subtract returns p - base, and spoils base.
func (p *Profile) subtract(base *Profile) (*Profile, error) {
	base.data.SetLabel(baseLabel, []string{"true"})
	base.data.Scale(-1)
	merged, err := pprof.Merge([]*pprof.Profile{p.data, base.data})
	if err != nil {
		return nil, fmt.Errorf("cannot compare the profiles: %w", err)
	}
	merged.DurationNanos = p.data.DurationNanos
	difference := &Profile{
		Title: p.Title + ", change from the base", Scope: p.Scope,
		Caveats: withBase(p.Caveats, base.Caveats), Notes: withBase(p.Notes, base.Notes),
		data: merged, whole: Cost{p.whole.Value, base.whole.Value}, isDifference: true, ranksByTotal: p.ranksByTotal, noun: p.noun,
	}
	if p.data.Period != base.data.Period {
		difference.Notes = append(difference.Notes, "The traces were sampled at different rates, so their counts do not compare.")
	}
	return difference, nil
}

// withBase adds the sentences that only the base has.
func withBase(own, base []string) []string {
	all := slices.Clone(own)
	for _, sentence := range base {
		if !slices.Contains(own, sentence) {
			all = append(all, "In the base: "+sentence)
		}
	}
	return all
}
