package perfetto

import (
	"math"
	"slices"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/slab"
)

// sorter merges queues into one order, the same that trace_processor gives. Which of two events
// with one timestamp goes first decides who woke a thread, so ties matter.
type sorter struct {
	// queues are in order of creation, which breaks ties: packets, track events, then the CPUs'.
	queues []*queue
	byCPU  [streamsPerCPU][]*queue
	// latest is the greatest time pushed, and released the last one handed on.
	latest, released trace.Nanos
	pushed, tooLate  int64
	pool             *slab.Pool
	free             chan []event // batches
}

const (
	packetQueue = iota
	trackEventQueue
)

func newSorter(pool *slab.Pool) *sorter {
	s := &sorter{pool: pool}
	s.newQueue()
	s.newQueue()
	return s
}

func (s *sorter) newQueue() *queue {
	q := &queue{rest: packedEvents{pool: s.pool}, earliestNew: math.MaxInt64}
	s.queues = append(s.queues, q)
	return q
}

func (s *sorter) cpuQueue(cpu uint16, stream int) *queue {
	for len(s.byCPU[stream]) <= int(cpu) {
		s.byCPU[stream] = append(s.byCPU[stream], s.newQueue())
	}
	return s.byCPU[stream][cpu]
}

// push adds events to a queue. Those earlier than the last one released, or than time 0, are dropped.
func (s *sorter) push(q *queue, events ...event) {
	s.tooLate += q.push(events, s.released)
	s.pushed += int64(len(events))
	s.latest = max(s.latest, q.latest)
}

// releaseAll passes every event to apply, in order and in batches.
func (s *sorter) releaseAll(apply func([]event) bool) {
	for _, q := range s.queues {
		q.sort()
		q.releasable = q.len()
	}
	s.release(apply)
}

// releaseOld does so until the next event would be one pushed since the previous call.
func (s *sorter) releaseOld(apply func([]event) bool) {
	for _, q := range s.queues {
		q.sort()
	}
	s.release(apply)
}

// release merges on one core while apply runs on another. apply returns false to stop early.
func (s *sorter) release(apply func([]event) bool) {
	// Waking another core is slow, so batches are large.
	const batches = 4
	batchEvents := min(16384, 1+s.pushed/batches)
	if s.free == nil {
		s.free = make(chan []event, batches)
		for range batches {
			s.free <- nil
		}
	}
	merged, stop := make(chan []event, batches), make(chan struct{})
	go func() {
		defer close(merged)
		m := newMerger(s.queues)
		for !m.isDone() {
			select {
			case batch := <-s.free:
				merged <- m.fill(slices.Grow(batch[:0], int(batchEvents))[:batchEvents])
			case <-stop:
				return
			}
		}
	}()
	for batch := range merged {
		if len(batch) > 0 {
			s.released = batch[len(batch)-1].ts
		}
		if !apply(batch) {
			close(stop)
			for range merged { // wait for the merger to leave the queues
			}
			return
		}
		s.free <- batch
	}
	for _, q := range s.queues {
		q.age()
	}
}
