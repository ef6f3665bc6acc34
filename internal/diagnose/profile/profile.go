// Package profile turns a trace's call stacks, or the nesting of its slices, into a pprof profile,
// and writes that as a table, a call graph, a flame graph or another tool's input.
//
// pprof's library encodes, checks and merges the profile. Its reports are not used: they have no
// call counts, keep their options in global state, and would add a web server to every start.
package profile

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/judge"
)

// Unit is what a profile's values count, spelled as pprof spells it.
type Unit string

// The units of a profile.
const (
	UnitCount       Unit = "count"
	UnitBytes       Unit = "bytes"
	UnitNanoseconds Unit = "nanoseconds"
)

// callsType is the sample type that says how often a stack's innermost frame was entered.
const callsType = "calls"

// baseLabel marks the negated samples of a difference's base, as pprof's -diff_base does.
const baseLabel = "pprof::base"

// Profile is a set of weighted call stacks.
type Profile struct {
	// Title names what is measured, such as "Native memory retained".
	Title string
	// Scope says which processes, threads and times were selected. It may be empty.
	Scope string
	// Caveats are the trace's losses and caveats, as its report gives them.
	Caveats []string
	// Notes say how to read this kind of profile, and what else it leaves out.
	Notes []string
	// Samples counts the selected CPU samples, in a profile of them.
	Samples judge.SampleCounts
	Unnamed []Unnamed

	data *pprof.Profile
	// whole is the total before Focus, which shares stay relative to.
	whole        Cost
	isDifference bool
	// noun is what a count is of, unless that is samples or allocations.
	noun string
	// ranksByTotal is for a heap, in which the owners matter and their own size does not.
	ranksByTotal bool
}

// Cost is an amount in the profile's unit. Base is zero except in a difference.
type Cost struct {
	Value, Base int64
}

// Net is the amount itself or, in a difference, its change.
func (c Cost) Net() int64 { return c.Value - c.Base }

func (c Cost) size() int64 { return max(c.Net(), -c.Net()) }

func (c Cost) larger() int64 { return max(c.Value, c.Base) }

func (c *Cost) add(other Cost) {
	c.Value += other.Value
	c.Base += other.Base
}

// stack is one sample, as the formats read it.
type stack struct {
	frames      []*pprof.Location // outermost first; valid until the next stack
	cost, calls Cost
}

func (p *Profile) stacks() iter.Seq[stack] {
	return func(yield func(stack) bool) {
		value, calls := p.typeIndex(p.data.DefaultSampleType), p.typeIndex(callsType)
		var frames []*pprof.Location
		for _, sample := range p.data.Sample {
			frames = append(frames[:0], sample.Location...)
			slices.Reverse(frames)
			s := stack{frames, costOf(sample, value), costOf(sample, calls)}
			if (s.cost != Cost{} || s.calls != Cost{}) && !yield(s) {
				return
			}
		}
	}
}

// locationLimit is above the ID of every location.
func (p *Profile) locationLimit() (limit uint64) {
	for _, location := range p.data.Location {
		limit = max(limit, location.ID)
	}
	return limit + 1
}

func costOf(sample *pprof.Sample, index int) Cost {
	switch {
	case index < 0:
		return Cost{}
	case sample.DiffBaseSample():
		return Cost{Base: -sample.Value[index]}
	}
	return Cost{Value: sample.Value[index]}
}

func (p *Profile) typeIndex(name string) int {
	return slices.IndexFunc(p.data.SampleType, func(t *pprof.ValueType) bool { return t.Type == name })
}

func frameName(l *pprof.Location) string { return l.Line[0].Function.Name }

func frameFile(l *pprof.Location) string {
	if l.Mapping == nil {
		return ""
	}
	return l.Mapping.File
}

// RanksByTotal reports whether its table is best in order of total cost.
func (p *Profile) RanksByTotal() bool { return p.ranksByTotal }

// Unit returns the unit of the profile's costs.
func (p *Profile) Unit() Unit {
	return Unit(p.data.SampleType[p.typeIndex(p.data.DefaultSampleType)].Unit)
}

// Total returns the cost of all stacks.
func (p *Profile) Total() Cost {
	var total Cost
	for s := range p.stacks() {
		total.add(s.cost)
	}
	return total
}

func (p *Profile) countsCalls() bool { return p.typeIndex(callsType) >= 0 }

// writePprof writes the gzipped protocol buffer that "go tool pprof" reads.
func (p *Profile) writePprof(w io.Writer) error {
	data := p.data.Compact()
	data.Comments = p.Heading()
	return data.Write(w)
}

// Heading describes the profile, a sentence a line.
func (p *Profile) Heading() []string {
	total := p.Total()
	first := p.Title + ": " + p.amountWithUnit(total)
	if p.isDifference {
		first += fmt.Sprintf(" (from %s to %s)", p.number(total.Base), p.number(total.Value))
	}
	if total != p.whole {
		first += fmt.Sprintf(", which is %s of the whole profile", p.percent(total))
	}
	lines := []string{first}
	if p.Scope != "" {
		lines = append(lines, p.Scope)
	}
	return append(lines, p.Remarks()...)
}

// Remarks are the sentences that must be read with the profile's figures.
func (p *Profile) Remarks() []string { return slices.Concat(p.Caveats, p.Notes) }

// number prints a value in full, without its unit. Times are in milliseconds.
func (p *Profile) number(value int64) string {
	if p.Unit() == UnitNanoseconds {
		return fmt.Sprintf("%.3f", float64(value)/float64(time.Millisecond))
	}
	return units.Number(value)
}

func (p *Profile) unitName() string {
	switch p.Unit() {
	case UnitNanoseconds:
		return "ms"
	case UnitBytes:
		return "bytes"
	}
	if p.data.DefaultSampleType == samplesType {
		return "samples"
	}
	return cmp.Or(p.noun, "allocations")
}

func (p *Profile) sign(c Cost) string {
	if p.isDifference && c.Net() > 0 {
		return "+"
	}
	return ""
}

func (p *Profile) amount(c Cost) string { return p.sign(c) + p.number(c.Net()) }

func (p *Profile) amountWithUnit(c Cost) string {
	if c.size() == 1 && p.Unit() != UnitNanoseconds {
		return p.amount(c) + " " + strings.TrimSuffix(p.unitName(), "s")
	}
	return p.amount(c) + " " + p.unitName()
}

// share is c's part of the whole. In a difference the whole is the larger of the two totals.
func (p *Profile) share(c Cost) float64 {
	return float64(c.Net()) / float64(max(p.whole.larger(), 1))
}

func (p *Profile) percent(c Cost) string {
	return fmt.Sprintf("%s%.2f%%", p.sign(c), 100*p.share(c))
}

func (p *Profile) callCount(calls Cost) string { return p.sign(calls) + units.Number(calls.Net()) }
