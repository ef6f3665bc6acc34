package blame

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/prose"
	"github.com/capture/capture/internal/tally"
	"github.com/capture/capture/internal/units"
)

// Causes puts a breakdown into a few sentences. who is the subject, such as "The main thread".
func (b Breakdown) Causes(who string) []string {
	var causes []string
	var total units.Duration
	for _, share := range b.Slices {
		total += share.Self
	}
	if b.States != nil {
		total = b.States.Total()
	}
	for _, wait := range tally.First(b.Waits, 2) {
		if wait.Dur >= total/10 {
			causes = append(causes, who+" "+wait.Description+".")
		}
	}
	if culprits := b.culprits(total); len(culprits) > 0 {
		sentence := "Most time went to " + prose.JoinAnd(culprits) + "."
		switch {
		case len(causes) == 0 || !b.waitSaysMore(total):
			causes = slices.Insert(causes, 0, sentence)
		case len(culprits) > 1:
			causes = slices.Insert(causes, 1, sentence)
		}
	}
	if b.States != nil {
		causes = append(causes, fmt.Sprintf("By state: %v.", b.States))
	}
	return causes
}

// waitSaysMore reports whether the longest wait, being for someone else, tells more than the longest
// slice: it took most of the time, or most of that slice's.
func (b Breakdown) waitSaysMore(total units.Duration) bool {
	wait, slice := b.Waits[0], b.Slices[0]
	return len(wait.Chain) > 0 && (wait.Dur >= total/2 || wait.In == slice.Name && wait.Longest >= slice.Self/2)
}

// culprits names the few slices that took a fair part of the total.
func (b Breakdown) culprits(total units.Duration) []string {
	if !slices.ContainsFunc(b.Slices, func(s SliceShare) bool { return s.Name != NoSliceName }) {
		return nil
	}
	var culprits []string
	for i, share := range b.Slices {
		if i == 3 || i > 0 && (share.Self < total/20 || share.Name == "binder reply") {
			break
		}
		name := share.Name
		if name == NoSliceName {
			name = "the gaps between slices"
		}
		culprits = append(culprits, fmt.Sprintf("%s (%v)", name, share.Self))
	}
	return culprits
}
