package perfetto

import (
	"cmp"
	"math"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// merger takes events from sorted queues.
type merger struct {
	queues []*queue
	// waiting lists the queues that have events, by their first one's time and then by age. Busy
	// queues stay near the front, so that moving one costs less here than in a heap.
	waiting []waitingQueue
}

type waitingQueue struct {
	ts    trace.Nanos
	index int
}

func newMerger(queues []*queue) *merger {
	m := &merger{queues: queues}
	for i, q := range queues {
		if q.fillFront(); len(q.front) > 0 {
			m.waiting = append(m.waiting, waitingQueue{q.front[0].ts, i})
		}
	}
	slices.SortStableFunc(m.waiting, func(a, b waitingQueue) int { return cmp.Compare(a.ts, b.ts) })
	return m
}

func (m *merger) isDone() bool {
	return len(m.waiting) == 0 || m.queues[m.waiting[0].index].releasable == 0
}

// fill moves the next events into batch. A queue keeps its turn through a tie, even across calls.
func (m *merger) fill(batch []event) []event {
	n := 0
	for n < len(batch) && !m.isDone() {
		q := m.queues[m.waiting[0].index]
		limit := trace.Nanos(math.MaxInt64)
		if len(m.waiting) > 1 {
			limit = m.waiting[1].ts
		}
		run := q.front[:min(len(q.front), q.releasable, len(batch)-n)]
		taken := 0
		for ; taken < len(run) && run[taken].ts <= limit; taken++ {
			batch[n+taken] = run[taken]
		}
		n += taken
		q.front = q.front[taken:]
		q.releasable -= taken
		if q.fillFront(); len(q.front) == 0 {
			m.waiting = m.waiting[1:]
		} else if next := q.front[0].ts; next > limit || q.releasable == 0 {
			m.requeue(next)
		}
	}
	return batch[:n]
}

// requeue moves the first queue to its place for a new first event.
func (m *merger) requeue(ts trace.Nanos) {
	waiting := m.waiting
	moved := waitingQueue{ts, waiting[0].index}
	i := 1
	for ; i < len(waiting) && (waiting[i].ts < ts || waiting[i].ts == ts && waiting[i].index < moved.index); i++ {
		waiting[i-1] = waiting[i]
	}
	waiting[i-1] = moved
}
