package trace

import (
	"math"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// maxDepth is trace_processor's limit on nesting.
const maxDepth = 512

// SliceBuilder nests slices on their tracks.
type SliceBuilder struct {
	*common
	tracks        *TrackBuilder
	lanes         map[trackKey]*Lanes
	categories    map[string]CategoryID
	wakeupSources map[StringID]wakeupSource
	suspend       suspendAttempt
}

// sliceStack is a track's open slices, linked by their parents.
type sliceStack struct {
	top   SliceID
	depth uint16 // of the next slice
	// hasInstant says that the top slices may be instants. If isTangled, any of them may be finished.
	hasInstant, isTangled bool
}

func (s *sliceStack) popTo(popped Slice) { s.top, s.depth = popped.Parent, popped.Depth }

// Add starts a slice, or adds a whole one. It returns NoSlice if it cannot nest.
func (b *SliceBuilder) Add(ts, dur Nanos, track TrackID, name StringID, category CategoryID) SliceID {
	stack := &b.tracks.open[track]
	if (stack.hasInstant || stack.isTangled) && !b.settle(stack, ts, dur) || stack.depth == maxDepth || dur > math.MaxInt64-ts {
		return NoSlice
	}
	id := b.Trace.Slices.add(&b.Memory, ts, dur, name, track, stack, category)
	stack.top, stack.hasInstant = id, dur == 0
	stack.depth++
	b.Trace.index.slicesByTrack.count(int32(track))
	b.Trace.index.slicesByName.count(int32(name))
	b.Touch(ts)
	if dur > 0 {
		stack.isTangled = true
		b.Touch(ts + dur)
	}
	return id
}

// End finishes the topmost open slice that has the name and category, where those are given. It returns that, or NoSlice.
func (b *SliceBuilder) End(ts Nanos, track TrackID, name StringID, category CategoryID) SliceID {
	stack := &b.tracks.open[track]
	if stack.hasInstant || stack.isTangled {
		b.settle(stack, ts, Unfinished)
	}
	if id := stack.top; id != NoSlice && name == NoString && category == NoCategory && b.Trace.Slices.endPlainly(stack, ts) {
		b.Touch(ts)
		return id
	}
	for id := stack.top; id != NoSlice; {
		s := b.Trace.Slices.At(id)
		if s.Dur != Unfinished || category != NoCategory && s.Category != category ||
			name != NoString && s.Name != NoString && s.Name != name {
			id = s.Parent
			continue
		}
		b.Trace.Slices.setDur(id, ts-s.TS)
		b.Touch(ts)
		if id == stack.top {
			stack.popTo(s)
		} else {
			stack.isTangled = true
		}
		return id
	}
	return NoSlice
}

// settle pops the slices that are over when a new one starts. Instants at one time nest in each
// other, but in nothing else that ends then. It reports false if the new slice would straddle an end.
func (b *SliceBuilder) settle(stack *sliceStack, ts, dur Nanos) bool {
	if stack.isTangled {
		return b.untangle(stack, ts, dur)
	}
	for stack.top != NoSlice {
		s := b.Trace.Slices.At(stack.top)
		if s.Dur == Unfinished || s.TS == ts && dur == 0 {
			break
		}
		stack.popTo(s)
	}
	stack.hasInstant = dur == 0
	return true
}

func (b *SliceBuilder) untangle(stack *sliceStack, ts, dur Nanos) bool {
	rows := &b.Trace.Slices
	hasOpenInside := false
	for id := stack.top; id != NoSlice; id = rows.At(id).Parent {
		s := rows.At(id)
		end := s.TS + s.Dur
		switch {
		case s.Dur == Unfinished:
			hasOpenInside = true
		case hasOpenInside && ts <= end:
		case hasOpenInside: // what is still open inside a finished slice ends with it
			for inner := stack.top; inner != id; inner = rows.At(inner).Parent {
				if row := rows.At(inner); row.Dur == Unfinished {
					rows.setDur(inner, max(0, end-row.TS))
				}
			}
			stack.popTo(s)
			hasOpenInside = false
		case end < ts || end == ts && (s.Dur != 0 || dur != 0):
			stack.popTo(s)
		case dur != Unfinished && ts < end && ts+dur > end:
			return false
		}
	}
	stack.isTangled, stack.hasInstant = stack.top != NoSlice, false
	return true
}

// AddOnThread is Add on a thread's own track. Without SliceTable it adds nothing.
func (b *SliceBuilder) AddOnThread(ts, dur Nanos, t *Task, name StringID, category CategoryID) SliceID {
	track := b.tracks.OfThread(t)
	if !b.Wants(SliceTable) {
		return NoSlice
	}
	return b.Add(ts, dur, track, name, category)
}

// EndOnThread is End on a thread's own track.
func (b *SliceBuilder) EndOnThread(ts Nanos, t *Task, name StringID, category CategoryID) SliceID {
	if t.track == NoTrack || !b.Wants(SliceTable) {
		return NoSlice
	}
	return b.End(ts, t.track, name, category)
}

// Category returns the id of a category, or NoCategory once there are too many.
func (b *SliceBuilder) Category(text []byte) CategoryID {
	all := &b.Trace.index.categories
	id, ok := b.categories[string(text)]
	if !ok && len(*all) <= math.MaxUint16 {
		id = CategoryID(len(*all))
		*all = append(*all, string(text))
		lookup.Put(&b.categories, string(text), id)
	}
	return id
}

// SetThreadStart records the CPU time that a slice's thread had used when it began. It may be given NoSlice.
func (b *SliceBuilder) SetThreadStart(id SliceID, used Nanos) {
	lookup.Put(&b.Trace.index.threadStarts, id, used)
}

// SetThreadEnd is SetThreadStart for its end.
func (b *SliceBuilder) SetThreadEnd(id SliceID, used Nanos) {
	if start, ok := b.Trace.SliceThreadStart(id); ok {
		b.SetThreadDur(id, used-start)
	}
}

// SetThreadDur records for how much of a slice its work was really being done.
func (b *SliceBuilder) SetThreadDur(id SliceID, dur Nanos) {
	lookup.Put(&b.Trace.index.threadDurs, id, dur)
}

// AddFrame describes a slice of the frame timeline. Call it in the order of the slices.
func (b *SliceBuilder) AddFrame(frame TimelineFrame) {
	_, row := b.Trace.Timeline.add()
	*row = frame
}
