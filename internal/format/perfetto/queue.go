package perfetto

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
)

// queue holds events that mostly arrive in time order.
type queue struct {
	// front has the first events, and rest the others.
	front  []event
	rest   packedEvents
	buffer [64]event

	latest     trace.Nanos
	isUnsorted bool
	// old counts the events that were there at the last release, and earliestNew is the least time of the others.
	old         int
	earliestNew trace.Nanos
	// releasable counts those that the release in progress may take.
	releasable int
}

func (q *queue) len() int { return len(q.front) + q.rest.count }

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
		for i := range events {
			q.isUnsorted, q.earliestNew = true, min(q.earliestNew, events[i].ts)
		}
	} else if len(events) > 0 {
		q.earliestNew = min(q.earliestNew, events[0].ts)
	}
	q.latest = latest
	q.rest.append(events)
	return dropped
}

// fillFront makes sure that front has an event, unless the queue is empty.
func (q *queue) fillFront() {
	if len(q.front) == 0 {
		q.front = q.rest.take(q.buffer[:])
	}
}

// sort puts the queue in order, keeping that of equal times. Those of the old events that then come
// before all new ones are releasable.
func (q *queue) sort() {
	if q.releasable = q.old; !q.isUnsorted {
		return
	}
	events := make([]event, q.len())
	q.rest.take(events[copy(events, q.front):])
	q.releasable = sort.Search(q.old, func(i int) bool { return events[i].ts > q.earliestNew })
	// Sorting places is quicker than a stable sort of the events.
	order := make([]int32, len(events)-q.releasable)
	for i := range order {
		order[i] = int32(q.releasable + i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(events[a].ts, events[b].ts), int(a-b)) })
	q.rest.append(events[:q.releasable])
	for _, i := range order {
		q.rest.append(events[i : i+1])
	}
	q.front, q.isUnsorted = nil, false
}

// age makes all its events old.
func (q *queue) age() { q.old, q.earliestNew = q.len(), math.MaxInt64 }
