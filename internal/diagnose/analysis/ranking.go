package analysis

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// maxOfAKind bounds the findings with one id.
const maxOfAKind = 3

// rankedCauses leaves one finding for each cause, and puts the costliest first.
func rankedCauses(all []Finding) []Finding {
	findings := slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.isToldBy(all) })
	raiseSeverities(findings)
	Rank(findings)
	distinct, counts := []Finding{}, map[FindingID]int{}
	for _, f := range findings {
		if counts[f.ID] < maxOfAKind && !slices.ContainsFunc(distinct, f.sharesCulprit) {
			distinct = append(distinct, f)
			counts[f.ID]++
		}
	}
	return distinct
}

func (f Finding) sharesCulprit(other Finding) bool {
	return len(f.Culprits) > 0 && f.Culprits[0] != "" && slices.Contains(other.Culprits, f.Culprits[0]) &&
		(f.Pid == other.Pid || f.Pid == 0) && f.Extent != ANRExtent
}

// isToldBy reports whether most of a finding's time lies in findings about larger wholes, as a slow
// frame's does in a slow startup.
func (f Finding) isToldBy(all []Finding) bool {
	if f.Extent == 0 {
		return false
	}
	var wholes []trace.Span
	for _, whole := range all {
		if whole.Extent > f.Extent && whole.Pid == f.Pid {
			wholes = append(wholes, whole.Occasions()...)
		}
	}
	wholes = trace.Union(wholes)
	var total, told trace.Nanos
	for _, span := range f.Occasions() {
		total += span.Dur()
		told += span.OverlapAll(wholes)
	}
	return len(wholes) > 0 && told >= total*3/4
}

// raiseSeverities makes each cause as severe as any delay that cost less. Otherwise one loud stall
// would come before a quiet cost that adds up to more.
func raiseSeverities(findings []Finding) {
	for _, delay := range findings {
		for i := range findings {
			if delay.Extent != 0 && findings[i].Cost > delay.Cost {
				findings[i].Severity = Worst(findings[i].Severity, delay.Severity)
			}
		}
	}
}

// Rank puts the worst first. Equals keep the order of their topics.
func Rank(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity.rank(), b.Severity.rank()), cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Dur, a.Dur))
	})
}
