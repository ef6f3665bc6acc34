package blame

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
)

// Causes puts a breakdown into a few sentences. who is the subject, such as "The main thread".
func (b Breakdown) Causes(who string) []string {
	total, causes := b.total(), b.waitSentences(who)
	if culprits, named := b.longestShares(total); len(culprits) > 0 {
		sentence := "Most time went to " + prose.JoinAnd(culprits) + "."
		if !analysis.IsMost(named, total) {
			sentence = "The time was split, led by " + prose.JoinAnd(culprits) + "."
		}
		switch {
		case len(causes) == 0 || !b.waitSaysMore(total):
			causes = slices.Insert(causes, 0, sentence)
		case len(culprits) > 1:
			causes = slices.Insert(causes, 1, sentence)
		}
	}
	causes = append(causes, b.sampleSentences()...)
	if b.States != nil {
		causes = append(causes, fmt.Sprintf("By state, on %s: %v.", b.threads, b.States))
	}
	return causes
}

func (b Breakdown) total() (total units.Duration) {
	if b.States != nil {
		return b.States.Total()
	}
	for _, share := range b.Slices {
		total += share.Self
	}
	return total
}

// waitSentences tell of the waits that took a fair part of the time.
func (b Breakdown) waitSentences(who string) (sentences []string) {
	for _, wait := range tally.First(b.Waits, 2) {
		if wait.Dur >= b.total()/10 {
			sentences = append(sentences, who+" "+wait.Description+".")
		}
	}
	return sentences
}

// Details is Causes for time whose slice has been named already.
func (b Breakdown) Details(who string) []string {
	return append(b.waitSentences(who), b.sampleSentences()...)
}

// MainWait returns the wait that took at least half of the time, or nil.
func (b Breakdown) MainWait() *Wait {
	if len(b.Waits) > 0 && b.Waits[0].Dur >= b.total()/2 {
		return &b.Waits[0]
	}
	return nil
}

// Culprits lists, for a Finding, the longest slice or else its hottest function, and then the work
// of the threads that it mostly waited for.
func (b Breakdown) Culprits() []string {
	culprits := []string{cmp.Or(Cause{Name: b.Culprit()}.Key(), b.HottestFunction())}
	if wait := b.MainWait(); wait != nil {
		culprits = append(culprits, wait.What)
		for _, link := range wait.Chain {
			culprits = append(culprits, cmp.Or(link.Slice, link.Function))
		}
	}
	return append(culprits, b.HottestFunction())
}

// HottestFunction names the function that most CPU samples of the longest share found, or is "".
func (b Breakdown) HottestFunction() string {
	if len(b.Slices) == 0 {
		return ""
	}
	return hottest(b.Slices[0].Functions)
}

// waitSaysMore reports whether the longest wait, being for someone else, tells more than the longest
// slice: it took most of the time, or most of that slice's.
func (b Breakdown) waitSaysMore(total units.Duration) bool {
	wait, slice := b.Waits[0], b.Slices[0]
	return len(wait.Chain) > 0 && (wait.Dur >= total/2 || wait.In == slice.Name && wait.Longest >= slice.Self/2)
}

// longestShares names the few slices that took a fair part of the total, and sums their time.
func (b Breakdown) longestShares(total units.Duration) (culprits []string, named units.Duration) {
	if !slices.ContainsFunc(b.Slices, func(s SliceShare) bool { return s.Name != NoSliceName && s.Name != "binder reply" }) {
		return nil, 0
	}
	for i, share := range b.Slices {
		if i == 3 || i > 0 && (share.Self < total/20 || share.Name == "binder reply") {
			break
		}
		name := share.Name
		if name == NoSliceName {
			name = "the gaps between slices"
		}
		culprits = append(culprits, fmt.Sprintf("%s (%v)", name, share.Self))
		named += share.Self
	}
	return culprits, named
}
