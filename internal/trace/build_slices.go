package trace

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const maxDepth = 512

// sliceStack is a track's open slices, linked by their parents.
type sliceStack struct {
	top   SliceID
	depth uint16 // of the next slice
	// hasInstant says that the top slices may be instants. If isTangled, any of them may be finished.
	hasInstant, isTangled bool
}

func (s *sliceStack) popTo(popped *Slice) { s.top, s.depth = popped.Parent, popped.Depth }

// addSlice starts a slice, or adds a whole one. It returns NoSlice if it cannot nest.
func (b *builder) addSlice(ts, dur Nanos, track TrackID, name StringID, category CategoryID) SliceID {
	stack := &b.open[track]
	if (stack.hasInstant || stack.isTangled) && !b.settle(stack, ts, dur) || stack.depth == maxDepth || dur > math.MaxInt64-ts {
		return NoSlice
	}
	id, row := b.trace.Slices.add()
	row.TS, row.Dur, row.Name, row.Track, row.Parent, row.Depth, row.Category = ts, dur, name, track, stack.top, stack.depth, category
	stack.top, stack.hasInstant = id, dur == 0
	stack.depth++
	b.trace.index.slicesByTrack.count(int32(track))
	b.trace.index.slicesByName.count(int32(name))
	b.touch(ts)
	if dur > 0 {
		stack.isTangled = true
		b.touch(ts + dur)
	}
	return id
}

// endSlice finishes the topmost open slice that has the name and category, where those are given.
func (b *builder) endSlice(ts Nanos, track TrackID, name StringID, category CategoryID) {
	stack := &b.open[track]
	if stack.hasInstant || stack.isTangled {
		b.settle(stack, ts, Unfinished)
	}
	for id := stack.top; id != NoSlice; {
		s := b.trace.Slices.At(id)
		if s.Dur != Unfinished || category != NoCategory && s.Category != category ||
			name != NoString && s.Name != NoString && s.Name != name {
			id = s.Parent
			continue
		}
		s.Dur = ts - s.TS
		b.touch(ts)
		if id == stack.top {
			stack.popTo(s)
		} else {
			stack.isTangled = true
		}
		return
	}
}

// settle pops the slices that are over when a new one starts. Instants at one time nest in each
// other, but in nothing else that ends then. It reports false if the new slice would straddle an end.
func (b *builder) settle(stack *sliceStack, ts, dur Nanos) bool {
	if stack.isTangled {
		return b.untangle(stack, ts, dur)
	}
	for stack.top != NoSlice {
		s := b.trace.Slices.At(stack.top)
		if s.Dur == Unfinished || s.TS == ts && dur == 0 {
			break
		}
		stack.popTo(s)
	}
	stack.hasInstant = dur == 0
	return true
}

func (b *builder) untangle(stack *sliceStack, ts, dur Nanos) bool {
	rows := &b.trace.Slices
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
					row.Dur = max(0, end-row.TS)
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

// addThreadSlice is addSlice on a thread's own track, which holds the bulk of what Skip can save.
func (b *builder) addThreadSlice(ts, dur Nanos, t *threadState, name StringID, category CategoryID) SliceID {
	track := b.threadTrack(t)
	if b.skip&SliceTable != 0 {
		return NoSlice
	}
	return b.addSlice(ts, dur, track, name, category)
}

func (b *builder) endThreadSlice(ts Nanos, t *threadState, name StringID, category CategoryID) {
	if t.track != NoTrack && b.skip&SliceTable == 0 {
		b.endSlice(ts, t.track, name, category)
	}
}

// marker applies an atrace event.
func (b *builder) marker(e *event, t *threadState) {
	if t.inWrite && e.aux != 0 {
		b.cutWriteShort(e.ts, t)
	}
	switch e.flag {
	case 'B', 'E', 'I':
	case 'C':
		b.atraceCounter(e, t)
		return
	default:
		b.asyncMarker(e)
		return
	}
	if e.arg != 0 && (t.pid != e.arg || t.process == NoProcess) {
		t = b.threadIn(e.tid, e.arg)
	}
	switch e.flag {
	case 'B':
		name := e.name
		if name == NoString && e.aux != 0 {
			name = b.names.emptySlice
		}
		b.addThreadSlice(e.ts, Unfinished, t, name, NoCategory)
		if b.trace.strings.isKill(name) {
			b.lmkdKill(e.ts, b.trace.Text(name))
		}
	case 'E':
		b.endThreadSlice(e.ts, t, NoString, NoCategory)
	case 'I':
		b.addThreadSlice(e.ts, 0, t, e.name, NoCategory)
	}
}

func (b *builder) asyncMarker(e *event) {
	if e.flag == 0 {
		return
	}
	cookie, trackName := b.extra.value(), b.extra.name
	if e.flag == 'N' && b.trace.Text(trackName) == "DeviceStateChanged" {
		b.addSlice(e.ts, 0, b.track(deviceStateKind, 0, trackName), e.name, NoCategory)
		return
	}
	process := int32(b.process(e.arg))
	switch e.flag {
	case 'S':
		// Wake locks, for one, begin many times and end once.
		g := b.lanes(asyncKind, process, e.name)
		if _, isOpen := g.byCookie[cookie]; !isOpen {
			b.beginOnLane(e.ts, g, cookie, e.name)
		}
	case 'F':
		b.endOnLane(e.ts, b.lanes(asyncKind, process, e.name), cookie)
	case 'G':
		b.beginOnLane(e.ts, b.lanes(namedAsyncKind, process, trackName), cookie, e.name)
	case 'H':
		b.endOnLane(e.ts, b.lanes(namedAsyncKind, process, trackName), cookie)
	case 'N':
		b.addSlice(e.ts, 0, b.track(namedAsyncKind, process, trackName), e.name, NoCategory)
	}
}

// lmkdKill reads a slice named "lmk,<pid>,<reason>,<oom score>,…".
func (b *builder) lmkdKill(ts Nanos, name string) {
	parts := strings.Split(name, ",")
	if len(parts) < 4 {
		return
	}
	pid, pidErr := strconv.ParseInt(parts[1], 10, 32)
	score, scoreErr := strconv.ParseInt(parts[3], 10, 32)
	if pidErr != nil || scoreErr != nil {
		return
	}
	victim := b.process(int32(pid))
	b.addCounter(ts, b.track(oomScoreKind, int32(victim), b.names.oomScore), float64(score))
	b.addKill(LowMemoryKill{TS: ts, PID: int32(pid), Process: victim, Reason: killReason(parts[2]), OOMScore: int32(score), HasDetails: true})
}

// killReason names the number that lmkd gives as its reason.
func killReason(number string) string {
	reasons := []string{
		"pressure after a kill", "not responding", "low swap and thrashing", "low memory and swap",
		"low memory and thrashing", "direct reclaim and thrashing", "low memory and swap use",
		"low file cache after thrashing", "low memory", "direct reclaim stuck",
	}
	if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(reasons) {
		return reasons[i]
	}
	return "reason " + number
}

func (b *builder) addKill(kill LowMemoryKill) {
	b.addSlice(kill.TS, 0, b.track(killKind, int32(kill.Process), NoString), b.intern("mem.lmk"), NoCategory)
	b.trace.Kills = append(b.trace.Kills, kill)
}

// kernelSlice applies the events in which the kernel reports its own work.
func (b *builder) kernelSlice(e *event, emitter *threadState) {
	switch category := CategoryID(e.aux); e.kind {
	case kernelBegin:
		name := e.name
		if name == NoString { // a work item without a symbol
			name = b.intern(fmt.Sprintf("%#x", uint64(b.extra.value())))
		}
		b.addThreadSlice(e.ts, Unfinished, emitter, name, category)
	case kernelInstant:
		b.addThreadSlice(e.ts, 0, b.thread(e.arg), e.name, NoCategory)
	case kernelEnd:
		b.endThreadSlice(e.ts, emitter, e.name, category)
	case suspendResume:
		g, cookie := b.lanes(suspendKind, 0, b.intern("Suspend/Resume Latency")), int64(e.name)
		b.endOnLane(e.ts, g, cookie) // a step that starts again has ended
		if e.flag != 0 {
			b.beginOnLane(e.ts, g, cookie, e.name)
		}
	case gpuWork:
		b.gpuWork(e, b.extra.value(), b.earlierExtra.value())
	}
}

func (b *builder) gpuWork(e *event, dur, active Nanos) {
	track := b.track(gpuWorkKind, int32(e.aux), b.intern("uid "+strconv.Itoa(int(e.arg))))
	name := b.intern(fmt.Sprintf("%%%.2f", float64(active)/float64(dur)*100))
	if id := b.addSlice(e.ts, dur, track, name, NoCategory); id != NoSlice {
		put(&b.trace.index.threadDurs, id, active)
	}
}
