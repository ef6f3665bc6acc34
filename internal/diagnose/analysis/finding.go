package analysis

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"

	"github.com/capture/capture/internal/base/text/units"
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
	// Advice is one sentence on what to try, where the cause implies it.
	Advice string `json:"advice,omitempty"`
	// Ts and Dur are the span to look at, Pid and Tid the track. Tid is 0 for a whole process.
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	Pid int            `json:"pid,omitempty"`
	Tid int            `json:"tid,omitempty"`

	// Cost is the time that the user lost to it in all. It is 0 for what is not measured in time.
	Cost units.Duration `json:"-"`
	// Culprits names the code or the resource to blame, and then any behind it, such as the work of a
	// lock's owner. A finding is left out if a worse one has its first culprit.
	Culprits []string `json:"-"`
	// Extent is set on a finding about time for which a user was waiting. Spans has each occasion, in
	// time order; Ts and Dur stand in for none.
	Extent Extent       `json:"-"`
	Spans  []trace.Span `json:"-"`

	// Typical and Smooth are the occasions to draw side by side, where the topic knows better than to
	// leave the choice to package timeline. Lanes are evidence to draw that no thread has.
	Typical, Smooth trace.Span `json:"-"`
	Lanes           []doc.Lane `json:"-"`
	// Moments are set by package timeline, for a page.
	Moments []doc.Moment `json:"-"`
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

// Extent orders the spans that nest: a call lies in a slice, which lies in a frame, and so on.
type Extent int

// The extents, from the innermost.
const (
	CallExtent Extent = iota + 1
	SliceExtent
	InputExtent
	FrameExtent
	StartupExtent
	ThrottlingExtent
	ANRExtent
)

// Throttling is the culprit of whatever a capped clock slowed.
const Throttling = "throttling"

// InBackground is the Cost of time that nobody was waiting for. It still takes battery and cores.
func InBackground(time units.Duration) units.Duration { return time / 10 }

// GradeTotal grades delays that add up. A longer window needs more of them.
func (v View) GradeTotal(total units.Duration) Severity {
	return Grade(total, max(250*units.Millisecond, v.Length()/100), max(2*units.Second, v.Length()/10))
}

// Worst returns the worse of two severities.
func Worst(a, b Severity) Severity {
	if a.rank() < b.rank() {
		return a
	}
	return b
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
