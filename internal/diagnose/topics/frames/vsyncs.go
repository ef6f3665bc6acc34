package frames

import (
	"cmp"
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
)

// display is the vsyncs that apps were sent, and those that SurfaceFlinger was.
type display struct{ apps, own vsyncs }

// refreshAt returns the time between refreshes. Each kind of vsync ticks only when it is asked for, so
// that of an app that draws at every second refresh is a multiple of the display's.
func (d display) refreshAt(ts trace.Nanos) units.Duration {
	apps, own := d.apps.periodAt(ts), d.own.periodAt(ts)
	if own > 0 && apps > own*3/2 {
		return own
	}
	return cmp.Or(apps, own, units.Second/60)
}

// vsyncs are the intervals between the ticks of one counter, in time order.
type vsyncs []trace.Span

// ticksOf lists the times at which a counter of vsyncs changed.
func ticksOf(t *trace.Trace, counter string) (ticks []trace.Nanos) {
	for id, track := range t.Tracks {
		if track.IsCounter && track.Name == counter {
			for _, tick := range t.TrackCounters(trace.TrackID(id)) {
				ticks = append(ticks, t.Counters.At(tick).TS)
			}
		}
	}
	slices.Sort(ticks)
	return ticks
}

func vsyncsBetween(ticks []trace.Nanos) (intervals vsyncs) {
	for i := 1; i < len(ticks); i++ {
		// Vsyncs pause while nothing draws; displays run at 24 to 250 Hz.
		if dur := units.Duration(ticks[i] - ticks[i-1]); dur >= units.Second/250 && dur <= units.Second/24 {
			intervals = append(intervals, trace.Span{Start: ticks[i-1], End: ticks[i]})
		}
	}
	return intervals
}

// periodAt returns the display's period at a time, or 0 if there are too few vsyncs to tell. One
// interval alone may be jitter, or span a vsync that nobody asked for. So it only chooses between
// the usual period before it and that after it, which differ where the refresh rate changes.
func (v vsyncs) periodAt(ts trace.Nanos) units.Duration {
	const neighbours = 5
	if len(v) < neighbours {
		return 0
	}
	median := func(from int) units.Duration {
		var durs [neighbours]units.Duration
		for i, interval := range v[min(max(0, from), len(v)-neighbours):][:neighbours] {
			durs[i] = units.Duration(interval.Dur())
		}
		return tally.Median(durs[:])
	}
	i := min(len(v)-1, sort.Search(len(v), func(i int) bool { return v[i].End > ts }))
	before, after := median(i+1-neighbours), median(i)
	if shorter := min(before, after); units.Duration(v[i].Dur()) < shorter+shorter/10 {
		return shorter
	}
	return max(before, after)
}
