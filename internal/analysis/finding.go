package analysis

import (
	"cmp"
	"slices"
)

// Severity says how much a finding matters to the app's user.
type Severity string

// The severities, worst first.
const (
	High   Severity = "high"   // a user would complain: a crash, a freeze, a slow start
	Medium Severity = "medium" // a user could notice, or resources are plainly wasted
	Low    Severity = "low"    // worth knowing
)

func (s Severity) rank() int { return slices.Index([]Severity{High, Medium, Low}, s) }

// Finding is one thing that was slow or went wrong, in plain sentences.
// Its text holds names from the trace as they are: whoever shows it must escape it.
type Finding struct {
	// ID names the kind of finding, such as "slow_frame". Scripts may depend on it.
	ID       string   `json:"id"`
	Topic    Topic    `json:"topic"`
	Severity Severity `json:"severity"`
	// Summary is one sentence that says what happened, when, and for how long.
	Summary string `json:"summary"`
	// Causes are a few sentences that say why, the weightiest first.
	Causes []string `json:"causes,omitempty"`
	// Ts and Dur are the span to look at, Pid and Tid the track. Tid is 0 for a whole process.
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	Pid int      `json:"pid,omitempty"`
	Tid int      `json:"tid,omitempty"`

	// cost orders findings of one severity: the time that was lost. Dur stands in for 0.
	cost Duration
	// extent is set on a finding about one span of a main thread's time.
	extent extent
}

// extent orders the spans that nest: a call lies in a slice, which lies in a frame, and so on.
type extent int

const (
	callExtent extent = iota + 1
	sliceExtent
	frameExtent
	startupExtent
)

// tellsOf reports whether f covers the time of a finding about a part of it.
func (f Finding) tellsOf(part Finding) bool {
	shared := min(f.Ts+int64(f.Dur), part.Ts+int64(part.Dur)) - max(f.Ts, part.Ts)
	return part.extent != 0 && f.extent > part.extent && f.Pid == part.Pid && Duration(shared) >= part.Dur*3/4
}

// distinctFindings drops those whose story another tells, such as a slow frame in a slow startup,
// and keeps a few of each kind.
func distinctFindings(findings []Finding) []Finding {
	const maxOfAKind = 3
	distinct, counts := []Finding{}, map[string]int{}
	for _, f := range findings {
		told := slices.ContainsFunc(findings, func(whole Finding) bool { return whole.tellsOf(f) })
		if !told && counts[f.ID] < maxOfAKind {
			distinct, counts[f.ID] = append(distinct, f), counts[f.ID]+1
		}
	}
	return distinct
}

// rankFindings puts the worst first. Equals keep the order of their topics.
func rankFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Severity.rank(), b.Severity.rank()),
			cmp.Compare(cmp.Or(b.cost, b.Dur), cmp.Or(a.cost, a.Dur)),
		)
	})
}

// grade returns High from high upwards, Medium from medium upwards, and Low below that.
func grade[N cmp.Ordered](value, medium, high N) Severity {
	switch {
	case value >= high:
		return High
	case value >= medium:
		return Medium
	}
	return Low
}
