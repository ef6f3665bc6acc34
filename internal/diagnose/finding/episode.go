package finding

import (
	"math"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// Kind is a kind of episode. Where two share time, the earlier kind tells of it.
type Kind int

// The kinds.
const (
	ANR Kind = iota
	Start
	// Capped is the frames that a capped clock made late.
	Capped
	Frame
	Touch
	// Stall is work that held a thread that a user waits for, and Wait one wait of such a thread.
	Stall
	Wait
	// Loading runs from the first frame until the app is fully drawn.
	Loading
	Journey
	// Window is the time that the user asked about.
	Window
	// ShortHolds is short holds of a thread that a user waits for, and BackgroundWork the work of any other.
	ShortHolds
	BackgroundWork
)

// Durations by which episodes are chosen.
const (
	// OneFrame is a frame at 60 Hz.
	OneFrame = 16 * units.Millisecond
	// SlowTouch is three frames, of which an event may wait one for the vsync in any app.
	SlowTouch = 50 * units.Millisecond
	// FrozenFrame is the duration from which Android calls a frame frozen.
	FrozenFrame = 700 * units.Millisecond
)

// rule says how the episodes of one kind are graded and told.
type rule struct {
	noun  string
	reach Reach
	// budget is the time that costs the user nothing, unless the episode has its own.
	budget units.Duration
	// Those with one cause are shown once the longest takes least, or all together twice that. They are
	// medium and high from when the longest takes those times.
	least, medium, high units.Duration
	// isMerged kinds share a finding with others that have their root. An isWhole kind keeps the time that
	// others tell of too, and is left out if they have its root.
	isMerged, isWhole bool
}

const (
	ms    = units.Millisecond
	never = units.Duration(math.MaxInt64)
)

// rules is the table of budgets and severities. It decides what is shown, never what the cause is.
var rules = [...]rule{
	ANR:            {noun: "ANR", reach: Fatal},
	Start:          {noun: "slow start", reach: Felt}, // medium from its budget, and high from slowStart times that
	Capped:         {noun: "frame", reach: Felt},
	Frame:          {noun: "janky frame", reach: Felt, medium: 50 * ms, high: 200 * ms, isMerged: true},
	Touch:          {noun: "slow input event", reach: Felt, budget: SlowTouch, medium: 100 * ms, high: FrozenFrame, isMerged: true},
	Stall:          {noun: "stall", reach: Felt, budget: OneFrame, least: 50 * ms, medium: 100 * ms, high: FrozenFrame, isMerged: true},
	Wait:           {noun: "wait", reach: Felt, budget: OneFrame, medium: 100 * ms, high: FrozenFrame, isMerged: true},
	Loading:        {noun: "load", reach: Felt, least: 200 * ms, medium: 500 * ms, high: 2000 * ms, isWhole: true},
	Journey:        {noun: "journey", reach: Felt, least: 200 * ms, medium: 500 * ms, high: 2000 * ms, isWhole: true},
	Window:         {noun: "window", reach: OnUIThread, medium: never, high: never, isWhole: true},
	ShortHolds:     {noun: "occasion", reach: OnUIThread, medium: never, high: never},
	BackgroundWork: {noun: "occasion", reach: Background, medium: never, high: never},
}

const (
	slowStart = 3
	// Delays that add up are medium from a time that is also a share of the window, and likewise high.
	mediumInAll, mediumShareOfWindow = 250 * ms, 0.01
	highInAll, highShareOfWindow     = 2000 * ms, 0.1
	// So many frames with one cause are jank, which is medium or high from a percentage of all frames.
	jankFrames, jankShare         = 5, 5
	highJankFrames, highJankShare = 20, 20
)

// LeastShare of a tree is the smallest node that a finding keeps.
const LeastShare = 0.005

// GradeTotal grades delays that add up in a window. A longer one needs more of them.
func GradeTotal(total, window units.Duration) Severity {
	of := func(share float64) units.Duration { return units.Duration(share * float64(window)) }
	return Grade(total, max(mediumInAll, of(mediumShareOfWindow)), max(highInAll, of(highShareOfWindow)))
}

// Episode is something that a user waited for, or work that took time without that.
type Episode struct {
	Kind Kind
	// Finding has what the topic knows: the ID, and any Causes to give after the tree's. Its Advice or its
	// Summary stands in for the tree's, and a Summary then needs a Severity.
	Finding
	// Process is whose episode it is. It may be NoProcess, and there may be no Legs.
	Process trace.ProcessID
	Legs    []path.Leg
	// Span runs from its start to its end. A ShortHolds or a BackgroundWork has none.
	Span trace.Span
	// Budget replaces that of the kind.
	Budget units.Duration
	// Title says what happened and for how long, as a sentence without its full stop.
	Title func() string
	// Meanwhile, if not nil, lists what the app's other threads did. It is told where the path leads to no work.
	Meanwhile func() []Work
	// Witness, if not nil, is what a dump of the stacks at its end shows.
	Witness *Witness
	// Population, if not nil, is what such an episode is like when all is well.
	Population *Population
	// IsCPUTime leaves out of its tree all but the time for which the threads ran.
	IsCPUTime bool
	// IsPartial reports that only the first of its legs are given, or were followed.
	IsPartial bool
	// IsQuiet makes no finding of it, and only keeps those within it from making any.
	IsQuiet bool

	// Outcome is set by the diagnosis.
	Outcome Outcome
	dur     units.Duration
}

// Witness is a dump's part in a finding. It leads where the trace cannot say why.
type Witness struct {
	// Clause says what the thread was doing.
	Clause string
	Causes []string
	Advice string
	Cause  *Cause
}

// Work is the time in the slices of one name.
type Work struct {
	Name string         `json:"name"`
	Dur  units.Duration `json:"duration_ms"`
}

// Population is the frames of one process, or the starts.
type Population struct {
	// Count counts them all, and Late those that were.
	Count, Late int
	// Smooth has the legs of some that were not, from the quickest.
	Smooth [][]path.Leg
}

// Outcome is what an episode is put down to.
type Outcome struct {
	// Phrase names the cause. It is "" if the trace cannot say.
	Phrase string
	// Time is the cause's in the episode, and Usual its time in a smooth one.
	Time, Usual units.Duration
	// IsFollower reports that the episode overran only by time that another tells of.
	IsFollower bool
}

func (e *Episode) measure() {
	if e.dur = TimeOf(e.Legs); len(e.Legs) == 0 {
		e.dur = units.Duration(e.Span.Dur())
	}
}

// cases parts the legs of an episode that stands for many occasions.
func (e *Episode) cases() [][]path.Leg {
	if e.Span == (trace.Span{}) {
		return slices.Collect(slices.Chunk(e.Legs, 1))
	}
	return [][]path.Leg{e.Legs}
}

func (e *Episode) budget() units.Duration {
	if e.Budget > 0 {
		return e.Budget
	}
	return rules[e.Kind].budget
}

// TimeOf sums some legs.
func TimeOf(legs []path.Leg) (total units.Duration) {
	for _, leg := range legs {
		total += units.Duration(leg.Span.Dur())
	}
	return total
}
