package trace

import (
	"math"
	"strconv"
)

// Fields of FrameTimelineEvent.
const (
	expectedDisplayFrame = 1
	actualDisplayFrame   = 2
	expectedSurfaceFrame = 3
	actualSurfaceFrame   = 4
	frameEnd             = 5
)

// unknownFrameTimes begins the numbers that some releases write for a time that they do not know.
const unknownFrameTimes = math.MaxInt64 - 10e9

type timelineState struct {
	open map[int64]*laneGroup // by cookie
	// expected has the app frames whose deadline is known. Each layer of a frame repeats it.
	expected map[processToken]struct{}
}

type processToken struct {
	process ProcessID
	token   int64
}

func (b *builder) timelineEvent(ts Nanos, payload []byte) {
	outer := parse(payload)
	for kind := uint(expectedDisplayFrame); kind <= actualSurfaceFrame; kind++ {
		if outer.has(kind) {
			m := outer.message(kind)
			b.startFrame(ts, &m, kind)
			return
		}
	}
	end := outer.message(frameEnd)
	if g := b.timeline.open[end.int(1)]; g != nil && end.has(1) {
		b.endOnLane(ts, g, end.int(1))
		delete(b.timeline.open, end.int(1))
	}
}

func (b *builder) startFrame(ts Nanos, m *message, kind uint) {
	frame := TimelineFrame{IsDisplay: kind <= actualDisplayFrame, Actual: kind == actualDisplayFrame || kind == actualSurfaceFrame}
	if !m.has(1) || !m.has(2) || !m.has(3) || !frame.IsDisplay && !m.has(4) {
		return
	}
	cookie, token := m.int(1), m.int(2)
	if frame.IsDisplay {
		frame.DisplayToken, frame.Process = token, b.process(m.int32(3))
	} else {
		frame.SurfaceToken, frame.DisplayToken, frame.Process = token, m.int(3), b.process(m.int32(4))
		frame.Layer = b.trace.strings.internBytes(m.bytes(5))
	}
	if kind == expectedSurfaceFrame {
		key := processToken{frame.Process, token}
		if _, isKnown := b.timeline.expected[key]; isKnown {
			return
		}
		put(&b.timeline.expected, key, struct{}{})
	}
	trackKind, trackName := expectedKind, "Expected Timeline"
	if frame.Actual {
		trackKind, trackName = actualKind, "Actual Timeline"
		frame.readOutcome(m)
	}
	g := b.lanes(trackKind, int32(frame.Process), b.intern(trackName))
	put(&b.timeline.open, cookie, g)
	if frame.Slice = b.beginOnLane(ts, g, cookie, b.intern(strconv.FormatInt(token, 10))); frame.Slice != NoSlice {
		_, row := b.trace.Timeline.add()
		*row = frame
	}
}

func (f *TimelineFrame) readOutcome(m *message) {
	first, severity := uint(6), uint(12)
	if f.IsDisplay {
		first, severity = 4, 9
	}
	f.Present, f.OnTimeFinish, f.GPUComposition = Present(m.uint(first)), m.bool(first+1), m.bool(first+2)
	f.Jank, f.Prediction, f.Severity = Jank(m.uint(first+3)), Prediction(m.uint(first+4)), Severity(m.uint(severity))
	if !m.has(severity) && f.Jank == JankNone {
		const none = 1
		f.Severity = none
	}
}
