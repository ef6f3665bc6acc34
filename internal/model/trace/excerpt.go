package trace

import (
	"math"
	"time"
)

// Around returns the span to load, of a trace that starts at a time. Its margins hold what led up to
// the window, and the ends of what began in it.
func (w Window) Around(start Nanos) Span {
	const leastMargin, mostMargin = Nanos(5 * time.Second), Nanos(30 * time.Second)
	window, _ := Between(Span{start, math.MaxInt64 - 2*mostMargin}, w.From, w.To) // whoever asked will report that
	margin := min(max(window.Dur()/4, leastMargin), mostMargin)
	return Span{window.Start - margin, window.End + margin}
}

// IsBinderFailure reports whether a command from the binder driver ends a call that will get no reply.
func IsBinderFailure(command uint32) bool {
	return command == brDeadReply || command == brFailedReply || command == brFrozenReply || command == brPendingFrozen
}
