package blame

import (
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Times is time by cause.
type Times struct {
	rows tally.ByKey[Cause, CauseTime]
}

// CauseTime is the time of one cause.
type CauseTime struct {
	Cause
	Time units.Duration
}

// Add adds to a cause's time.
func (t *Times) Add(cause Cause, time units.Duration) {
	row, _ := t.rows.At(cause)
	row.Cause, row.Time = cause, row.Time+time
}

// Greatest lists the causes with the most time.
func (t *Times) Greatest(limit int) []CauseTime {
	return tally.GreatestFirst(t.rows.List(), limit, func(row CauseTime) units.Duration { return row.Time })
}

// Baseline is what the causes take when all is well, as in a smooth frame. The zero value is nothing.
type Baseline struct {
	// own leaves out the slices nested in a cause's, and whole counts them.
	own, whole map[Cause]units.Duration
}

// BaselineOf takes the mean of some accounts.
func (b Blamer) BaselineOf(accounts []Account) Baseline {
	base, count := Baseline{map[Cause]units.Duration{}, map[Cause]units.Duration{}}, units.Duration(len(accounts))
	for _, account := range accounts {
		for _, e := range account {
			base.own[e.Cause] += e.dur() / count
			b.enclosing(e, func(_ trace.SliceID, kind *sliceKind) { base.whole[Cause{Name: kind.name}] += e.dur() / count })
		}
	}
	return base
}

// Culprit is the cause that did most to make an account longer than its baseline, on one or more occasions.
type Culprit struct {
	Cause
	// Time is all that it took, and Usual what it takes on one occasion in the baseline.
	Time, Usual units.Duration
	Occasions   int
	// Calls counts its slices.
	Calls int
	// Stretches is its time, on the threads that it kept waiting.
	Stretches []Stretch
	// Others is the time that each other cause took beyond the baseline.
	Others Times

	// longest is the slice in which it spent the longest stretch, or NoSlice.
	longest    trace.SliceID
	longestDur units.Duration
}

// Culprit sets an account against a baseline. Where the excess is spread over many small causes, it
// takes the innermost slice that holds most of them.
func (b Blamer) Culprit(account Account, base Baseline) *Culprit {
	var own Times
	for _, e := range account {
		own.Add(e.Cause, e.dur())
	}
	var excess units.Duration
	for _, row := range own.rows.Rows {
		row.Time = max(0, row.Time-base.own[row.Cause])
		excess += row.Time
	}
	ranked := own.Greatest(len(own.rows.Rows))
	if len(ranked) == 0 {
		return &Culprit{Cause: Cause{Name: NoSliceName}, Occasions: 1, longest: trace.NoSlice}
	}
	c := &Culprit{Cause: ranked[0].Cause, Usual: base.own[ranked[0].Cause], Occasions: 1, longest: trace.NoSlice}
	isSpread := false
	if ranked[0].Time < excess*2/5 {
		if around, ok := b.sliceAround(account, base, excess/2); ok {
			c.Cause, c.Usual, isSpread = around, base.whole[around], true
		}
	}
	b.gather(c, account, isSpread)
	for _, row := range ranked {
		if row.Cause != c.Cause && row.Time >= excess/20 {
			c.Others.Add(row.Cause, row.Time)
		}
	}
	return c
}

// sliceAround returns the smallest slice that, with all in it, took a given time beyond the baseline.
func (b Blamer) sliceAround(account Account, base Baseline, least units.Duration) (around Cause, ok bool) {
	var smallest units.Duration
	for _, row := range b.enclosingTimes(account) {
		if excess := row.Time - base.whole[row.Cause]; excess >= least && (!ok || excess < smallest) {
			around, smallest, ok = row.Cause, excess, true
		}
	}
	return around, ok
}

// gather gives the culprit its entries and, with nested, those of the slices in its own.
func (b Blamer) gather(c *Culprit, account Account, nested bool) {
	latest := trace.NoSlice
	for _, e := range account {
		slice, isOwn := e.slice, !nested && e.Cause == c.Cause
		if nested {
			b.enclosing(e, func(id trace.SliceID, kind *sliceKind) {
				if kind.name == c.Name {
					slice, isOwn = id, true
				}
			})
		}
		if !isOwn {
			continue
		}
		c.Time += e.dur()
		if e.waiter.Thread != trace.NoThread {
			c.Stretches = append(c.Stretches, e.waiter)
		}
		if slice > latest {
			latest, c.Calls = slice, c.Calls+1
		}
		if e.dur() > c.longestDur {
			c.longest, c.longestDur = slice, e.dur()
		}
	}
}

// Merge adds the occasions of another culprit with the same cause.
func (c *Culprit) Merge(other *Culprit) {
	c.Time, c.Occasions, c.Calls = c.Time+other.Time, c.Occasions+other.Occasions, c.Calls+other.Calls
	c.Stretches = append(c.Stretches, other.Stretches...)
	for _, row := range other.Others.rows.Rows {
		c.Others.Add(row.Cause, row.Time)
	}
	if other.longestDur > c.longestDur {
		c.longest, c.longestDur = other.longest, other.longestDur
	}
}

// Each is the time that it took on one occasion, on average.
func (c *Culprit) Each() units.Duration { return c.Time / units.Duration(c.Occasions) }

// Key is the cause as one of a Finding's Culprits. It is "" for one that is too vague to be the same elsewhere.
func (c Cause) Key() string {
	if c.Name == NoSliceName || c.Name == unnamedLock || c.Wait == "" && android.IsFramePhase(c.Name) {
		return ""
	}
	return c.Name
}
