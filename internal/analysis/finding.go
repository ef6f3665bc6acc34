package analysis

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/units"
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

// FindingID names a kind of finding, such as "slow_frame". Scripts may depend on it.
type FindingID string

// Durations by which findings are graded.
const (
	// OneFrame is a frame at 60 Hz.
	OneFrame = 16 * units.Millisecond
	// FrozenFrame is the duration from which Android calls a frame frozen.
	FrozenFrame = 700 * units.Millisecond
)

// Finding is one thing that was slow or went wrong, in plain sentences.
// Its text holds names from the trace as they are: whoever shows it must escape it.
type Finding struct {
	ID       FindingID `json:"id"`
	Topic    TopicName `json:"topic"`
	Severity Severity  `json:"severity"`
	// Summary is one sentence that says what happened, when, and for how long.
	Summary string `json:"summary"`
	// Causes are a few sentences that say why, the weightiest first.
	Causes []string `json:"causes,omitempty"`
	// Ts and Dur are the span to look at, Pid and Tid the track. Tid is 0 for a whole process.
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	Pid int            `json:"pid,omitempty"`
	Tid int            `json:"tid,omitempty"`

	// Cost orders findings of one severity: the time that was lost. Dur stands in for 0.
	Cost units.Duration `json:"-"`
	// Extent is set on a finding about one span of a main thread's time.
	Extent Extent `json:"-"`
}

// Extent orders the spans that nest: a call lies in a slice, which lies in a frame, and so on.
type Extent int

// The extents, from the innermost.
const (
	CallExtent Extent = iota + 1
	SliceExtent
	FrameExtent
	StartupExtent
)

// tellsOf reports whether f covers the time of a finding about a part of it.
func (f Finding) tellsOf(part Finding) bool {
	shared := min(f.Ts+int64(f.Dur), part.Ts+int64(part.Dur)) - max(f.Ts, part.Ts)
	return part.Extent != 0 && f.Extent > part.Extent && f.Pid == part.Pid && units.Duration(shared) >= part.Dur*3/4
}

// distinctFindings drops those whose story another tells, such as a slow frame in a slow startup,
// and keeps a few of each kind.
func distinctFindings(findings []Finding) []Finding {
	const maxOfAKind = 3
	distinct, counts := []Finding{}, map[FindingID]int{}
	for _, f := range findings {
		told := slices.ContainsFunc(findings, func(whole Finding) bool { return whole.tellsOf(f) })
		if !told && counts[f.ID] < maxOfAKind {
			distinct = append(distinct, f)
			counts[f.ID]++
		}
	}
	return distinct
}

// Rank puts the worst first. Equals keep the order of their topics.
func Rank(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Severity.rank(), b.Severity.rank()),
			cmp.Compare(cmp.Or(b.Cost, b.Dur), cmp.Or(a.Cost, a.Dur)),
		)
	})
}

// Grade returns High from high upwards, Medium from medium upwards, and Low below that.
func Grade[N cmp.Ordered](value, medium, high N) Severity {
	switch {
	case value >= high:
		return High
	case value >= medium:
		return Medium
	}
	return Low
}
