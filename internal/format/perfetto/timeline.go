package perfetto

import (
	"math"
	"strconv"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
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

var (
	expectedKind = trace.SliceKind(trace.ExpectedTrack, trace.ProcessScope)
	actualKind   = trace.SliceKind(trace.ActualTrack, trace.ProcessScope)
)

type timelineState struct {
	open map[int64]*trace.Lanes // by cookie
	// expected has the app frames whose deadline is known. Each layer of a frame repeats it.
	expected map[processToken]struct{}
}

type processToken struct {
	process trace.ProcessID
	token   int64
}

func applyTimelineEvent(b *importer, ts trace.Nanos, payload []byte) {
	outer := parse(payload)
	for kind := uint(expectedDisplayFrame); kind <= actualSurfaceFrame; kind++ {
		if outer.has(kind) {
			m := outer.message(kind)
			startFrame(b, ts, &m, kind)
			return
		}
	}
	end := outer.message(frameEnd)
	if g := b.timeline.open[end.int(frameCookie)]; g != nil && end.has(frameCookie) {
		b.Slices.EndOnLane(ts, g, end.int(frameCookie))
		delete(b.timeline.open, end.int(frameCookie))
	}
}

func startFrame(b *importer, ts trace.Nanos, m *message, kind uint) {
	frame := trace.TimelineFrame{IsDisplay: kind <= actualDisplayFrame, Actual: kind == actualDisplayFrame || kind == actualSurfaceFrame}
	if !m.has(frameCookie) || !m.has(frameToken) || frame.IsDisplay && !m.has(displayPID) ||
		!frame.IsDisplay && (!m.has(surfaceDisplayToken) || !m.has(surfacePID)) {
		return
	}
	cookie, token := m.int(frameCookie), m.int(frameToken)
	if frame.IsDisplay {
		frame.DisplayToken, frame.Process = token, b.Tasks.Process(m.int32(displayPID))
	} else {
		frame.SurfaceToken, frame.DisplayToken, frame.Process = token, m.int(surfaceDisplayToken), b.Tasks.Process(m.int32(surfacePID))
		frame.Layer = b.InternBytes(m.bytes(surfaceLayer))
	}
	if kind == expectedSurfaceFrame {
		key := processToken{frame.Process, token}
		if _, isKnown := b.timeline.expected[key]; isKnown {
			return
		}
		lookup.Put(&b.timeline.expected, key, struct{}{})
	}
	trackKind, trackName := expectedKind, "Expected Timeline"
	if frame.Actual {
		trackKind, trackName = actualKind, "Actual Timeline"
		readOutcome(&frame, m)
	}
	g := b.Slices.Lanes(trackKind, int32(frame.Process), b.Intern(trackName))
	lookup.Put(&b.timeline.open, cookie, g)
	frame.Slice = b.Slices.BeginOnLane(ts, g, cookie, b.Intern(strconv.FormatInt(token, 10)), trace.NoCategory)
	if frame.Slice != trace.NoSlice {
		b.Slices.AddFrame(frame)
	}
	if frame.Actual && b.Wants(trace.ArgTable) && !b.Options.Corrected {
		addExperiments(b, frame, m)
	}
}

// addExperiments adds SurfaceFlinger's second opinion of a frame. A release without one gets zeros, as in trace_processor.
func addExperiments(b *importer, f trace.TimelineFrame, m *message) {
	const suffix, surfaceJitter = " (experimental)", 14
	delay, score, jank, present := uint(13), uint(15), uint(16), uint(17)
	if f.IsDisplay {
		delay, score, jank, present = 10, 11, 12, 13
	} else {
		b.Args.Values(f.Slice, trace.RealValue("Vsync Resynced Jitter (ms)"+suffix, float64(m.float(surfaceJitter))))
	}
	f.Jank, f.Present = trace.Jank(m.uint(jank)), trace.Present(m.uint(present))
	b.Args.Values(f.Slice, trace.RealValue("Present Delay (ms)"+suffix, float64(m.float(delay))),
		trace.RealValue("Jank Severity Score"+suffix, float64(m.float(score))), trace.TextValue("Present type"+suffix, f.Present.String()),
		trace.TextValue("Jank type"+suffix, f.Jank.String()), trace.TextValue("Jank tag"+suffix, f.JankTag()))
}

func readOutcome(f *trace.TimelineFrame, m *message) {
	// Both kinds of frame have these fields in this order.
	const present, onTime, gpuComposition, jank, prediction = 0, 1, 2, 3, 4
	first, severity := uint(surfacePresent), uint(surfaceSeverity)
	if f.IsDisplay {
		first, severity = displayPresent, displaySeverity
	} else if m.has(surfaceIsBuffer) {
		f.IsBuffer = trace.MaybeOf(m.bool(surfaceIsBuffer))
	}
	f.Present, f.Jank = trace.Present(m.uint(first+present)), trace.Jank(m.uint(first+jank))
	f.OnTimeFinish, f.GPUComposition = m.bool(first+onTime), m.bool(first+gpuComposition)
	f.Prediction, f.Severity = trace.Prediction(m.uint(first+prediction)), trace.Severity(m.uint(severity))
	if !m.has(severity) && f.Jank == trace.JankNone {
		const none = 1
		f.Severity = none
	}
}
