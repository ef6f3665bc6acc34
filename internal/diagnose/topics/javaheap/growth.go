package javaheap

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/heap"
)

// Growth is a class as the last dump has it, with its instances in each dump.
type Growth struct {
	Class
	Counts        []int       `json:"counts"`
	FirstRetained units.Bytes `json:"first_retained_bytes"`
}

func (g Growth) gain() units.Bytes { return g.Retained - g.FirstRetained }

const (
	// Less than these is what a warming cache adds in any app.
	leastGain      = units.Bytes(1e6)
	leastInstances = 3
	maxGrowing     = 10
)

// growing lists the classes that gained instances from each dump to the next. Those that somebody
// wrote come before the arrays and collections that they fill.
func growing(h *heap.Holdings, history [][]heap.Share) (found []Growth) {
	var earlier []map[string]heap.Share
	for _, shares := range history[:len(history)-1] {
		byName := map[string]heap.Share{}
		for _, share := range shares {
			byName[share.Name] = share
		}
		earlier = append(earlier, byName)
	}
	if len(earlier) == 0 {
		return nil
	}
	for _, share := range history[len(history)-1] {
		var counts []int
		for _, byName := range earlier {
			counts = append(counts, byName[share.Name].Objects)
		}
		g := Growth{classOf(h, share), append(counts, share.Objects), units.Bytes(earlier[0][share.Name].Retained)}
		// A cache that has filled stops growing, and a leak goes on.
		isRising := slices.IsSorted(g.Counts) && g.Count > counts[len(counts)/2]
		if isRising && g.Count-counts[0] >= max(leastInstances, counts[0]/10) && g.gain() >= leastGain {
			found = append(found, g)
		}
	}
	found = tally.GreatestFirst(found, maxGrowing, func(g Growth) units.Bytes {
		if heap.IsPlumbing(g.Name) {
			return g.gain() / 2
		}
		return g.gain()
	})
	for i := range found {
		found[i].Path = new(h.PathTo(found[i].example))
	}
	return found
}
