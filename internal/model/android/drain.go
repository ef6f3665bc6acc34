package android

import (
	"time"

	"github.com/capture/capture/internal/model/trace"
)

// shortestDrain is the least time over which a battery's discharge means anything.
const shortestDrain = trace.Nanos(30 * time.Second)

// CanShowDrain reports whether a span can say what drains the battery: it is long, or the trace is about sleep.
func CanShowDrain(t *trace.Trace, span trace.Span) bool {
	has := func(trackType string) bool { return len(t.TracksOfType(trackType)) > 0 }
	hasSuspends := has(trace.SuspendTrack) || has(trace.MinimalSuspendTrack)
	isAboutSleep := hasSuspends || has(trace.WakeupSourceTrack) || len(t.Atoms) > 0
	return span.Dur() >= shortestDrain || isAboutSleep
}
