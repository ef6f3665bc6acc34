// Package finding turns episodes into findings. An episode is something that a user waited for. Those over
// their budgets are grouped by the root of their paths, graded by one table, and put into words.
package finding

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Severity says how much a finding matters to the app's user.
type Severity string

// The severities, worst first.
const (
	High   Severity = "high"   // a user would complain: a crash, a freeze, a slow start
	Medium Severity = "medium" // a user could notice, or memory or the battery is plainly wasted
	Low    Severity = "low"    // worth knowing
)

func (s Severity) rank() int { return slices.Index([]Severity{High, Medium, Low}, s) }

// Compare is negative if the severity is worse than another.
func (s Severity) Compare(other Severity) int { return s.rank() - other.rank() }

// Worst returns the worst of some severities.
func Worst(all ...Severity) Severity {
	return slices.MinFunc(all, Severity.Compare)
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

// ID names a kind of finding, such as "slow_frame". Scripts may depend on it.
type ID string

// Catalogue says, for the manual, when each kind is reported. One is low unless this says otherwise.
type Catalogue map[ID]string

// Reach says how near a finding came to the user. It ranks those of one severity.
type Reach int

// The reaches, from the farthest.
const (
	// Elsewhere is about a process that the user was not looking at.
	Elsewhere Reach = iota - 1
	Background
	// OnUIThread took the time of a thread that a user waits for, but made nothing late.
	OnUIThread
	// Unnoticed held such a thread for long, while the trace shows no frame or touch waiting for it.
	Unnoticed
	Felt
	// Fatal ended the app, or would have.
	Fatal
)

// Finding is one thing that was slow or went wrong.
// Its text holds names from the trace as they are: whoever shows it must escape it.
type Finding struct {
	ID       ID       `json:"id"`
	Topic    string   `json:"topic"`
	Severity Severity `json:"severity"`
	// Summary is one sentence that says what happened, when, for how long and, of a delay, why.
	Summary string `json:"summary"`
	// Causes are a few sentences that say more, the weightiest first.
	Causes []string `json:"causes,omitempty"`
	// Advice is one sentence on what to try, where the cause implies it.
	Advice string `json:"advice,omitempty"`
	// Ts and Dur are the span to look at, Pid and Tid the track. Tid is 0 for a whole process.
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	Pid int            `json:"pid,omitempty"`
	Tid int            `json:"tid,omitempty"`
	// Cost is the time that its cause took in all, beyond the usual. It is 0 for what is not measured in time.
	Cost units.Duration `json:"cost_ms,omitempty"`
	// Tree is nil unless the finding was made from episodes. A dump, which has no times, gives only a Cause.
	Cause *Cause      `json:"cause,omitempty"`
	Tree  *cause.Node `json:"tree,omitempty"`

	// Usual is what its frames would have taken if they had been smooth, or nil.
	Usual *cause.Node `json:"-"`
	Reach Reach       `json:"-"`
	// Lost is the time by which its episodes overran. It ranks by that or by Cost, whichever is more.
	Lost units.Duration `json:"-"`
	// Culprits names the code or the resource to blame, and then any that lies in or behind it. A finding
	// that nobody felt is left out if one before it has its first culprit.
	Culprits []string `json:"-"`
	// Spans has each occasion of a delay, in time order.
	Spans []trace.Span `json:"-"`
	// Worst is the longest of its episodes.
	Worst trace.Span `json:"-"`
	// Cases are its episodes, each as its legs.
	Cases [][]path.Leg `json:"-"`
	// Typical and Smooth are the occasions to draw side by side. Lanes are evidence to draw that no thread has.
	Typical, Smooth []path.Leg `json:"-"`
	IsRepeated      bool       `json:"-"`
	Lanes           []doc.Lane `json:"-"`
	// Picture is set by package timeline, for a page.
	Picture doc.Picture `json:"-"`
}

// Span is the time to look at.
func (f Finding) Span() trace.Span { return trace.Span{Start: f.Ts, End: f.Ts + int64(f.Dur)} }

// Occasions lists the spans that the finding is about.
func (f Finding) Occasions() []trace.Span {
	if len(f.Spans) > 0 {
		return f.Spans
	}
	return []trace.Span{f.Span()}
}

// CaseAt returns the first of its cases that was under way at a time, or nil.
func (f Finding) CaseAt(ts trace.Nanos) []path.Leg {
	for _, legs := range f.Cases {
		if slices.ContainsFunc(legs, func(leg path.Leg) bool { return leg.Span.Start <= ts && ts < leg.Span.End }) {
			return legs
		}
	}
	return nil
}

// Sketch returns the tree with only its largest parts, and the way to its cause.
func (f Finding) Sketch() *cause.Node {
	least := f.Tree.Time / 10
	if _, chain := f.Tree.Sum(f.Cause.Key); len(chain) > 0 {
		least = min(least, chain.End().Time)
	}
	return f.Tree.Prune(least)
}

// Cause is the root of a finding's tree, and its longest occasion.
type Cause struct {
	Kind    path.Kind `json:"kind"`
	Name    string    `json:"name,omitempty"`
	Thread  string    `json:"thread,omitempty"`
	Process string    `json:"process,omitempty"`
	Pid     int       `json:"pid,omitempty"`
	Tid     int       `json:"tid,omitempty"`
	// A dump has no times.
	Ts  int64          `json:"ts_ns,omitempty"`
	Dur units.Duration `json:"duration_ms,omitempty"`

	// Key covers its nodes in the tree.
	Key     cause.Key      `json:"-"`
	Longest cause.Occasion `json:"-"`
}
