package perfetto

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/capture/capture/internal/trace"
)

const queueChunk = 1024 // events

// queue holds events that mostly arrive in time order.
type queue struct {
	chunks     []*[queueChunk]event
	head, tail int // positions in chunks
	latest     trace.Nanos
	// If isUnsorted, the events are in order only before firstUnsorted.
	isUnsorted    bool
	firstUnsorted int
	// old counts the events that were there at the last release.
	old int
	// releasable counts those that the release in progress may take.
	releasable int
}

func (q *queue) len() int { return q.tail - q.head }

func (q *queue) at(position int) *event {
	return &q.chunks[uint(position)/queueChunk][uint(position)%queueChunk]
}

// push adds events, and returns how many it dropped for being earlier than a limit.
func (q *queue) push(events []event, limit trace.Nanos) (dropped int64) {
	latest, isSorted := max(q.latest, limit), true
	for i := range events {
		isSorted = isSorted && events[i].ts >= latest
		latest = max(latest, events[i].ts)
	}
	if !isSorted {
		events = slices.DeleteFunc(events, func(e event) bool {
			dropped += int64(flagOf(e.ts < limit && e.ts >= 0 && e.kind != extension && e.kind != ignoredPacket))
			return e.ts < limit
		})
		if !q.isUnsorted && len(events) > 0 {
			q.isUnsorted, q.firstUnsorted = true, q.tail
		}
	}
	q.latest = latest
	for len(events) > 0 {
		if q.tail == len(q.chunks)*queueChunk {
			q.chunks = append(q.chunks, new([queueChunk]event))
		}
		n := copy(q.chunks[q.tail/queueChunk][q.tail%queueChunk:], events)
		q.tail, events = q.tail+n, events[n:]
	}
	return dropped
}

func (q *queue) earliestFrom(position int) trace.Nanos {
	earliest := trace.Nanos(math.MaxInt64)
	for ; position < q.tail; position++ {
		earliest = min(earliest, q.at(position).ts)
	}
	return earliest
}

// countUpTo counts the events with a time of at most ts among the first n, which are in order.
func (q *queue) countUpTo(n int, ts trace.Nanos) int {
	return sort.Search(n, func(i int) bool { return q.at(q.head+i).ts > ts })
}

// sort puts the queue in order, keeping that of equal times. It touches only the part that needs it.
func (q *queue) sort() {
	if !q.isUnsorted {
		return
	}
	from := q.head + q.countUpTo(q.firstUnsorted-q.head, q.earliestFrom(q.firstUnsorted))
	type key struct {
		ts       trace.Nanos
		position int
	}
	keys, events := make([]key, q.tail-from), make([]event, q.tail-from)
	for i := range keys {
		events[i] = *q.at(from + i)
		keys[i] = key{events[i].ts, i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.ts != b.ts {
			return cmp.Compare(a.ts, b.ts)
		}
		return a.position - b.position
	})
	for i, k := range keys {
		*q.at(from + i) = events[k.position]
	}
	q.isUnsorted = false
}
