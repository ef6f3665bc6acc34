package perfetto

import (
	"sync"

	"github.com/capture/capture/internal/trace"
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
	uncollected      int // events released since the last collection
	// reclaim is trace.Options.Reclaim.
	reclaim func()
	free    chan []event // batches
}

const (
	packetQueue = iota
	trackEventQueue
)

// The tables grow as the queues shrink. Left alone, the collector would wait until both were
// whole; a few cycles let one take over the other's memory. Neither has pointers, so they are quick.
const collections, minCollectEvents = 10, 1 << 19

func newSorter(reclaim func()) *sorter {
	s := &sorter{reclaim: reclaim}
	s.newQueue()
	s.newQueue()
	return s
}

func (s *sorter) newQueue() *queue {
	q := &queue{}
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
		q.releasable = q.len()
	}
	s.release(apply)
	if s.reclaim != nil && s.pushed > minCollectEvents { // so that the indexes take the place of the last chunks
		s.reclaim()
	}
}

// releaseOld does so until the next event would be one pushed since the previous call.
func (s *sorter) releaseOld(apply func([]event) bool) {
	for _, q := range s.queues {
		q.releasable = q.countUpTo(q.old, q.earliestFrom(q.head+q.old))
	}
	s.release(apply)
}

// release merges on one core while apply runs on another. apply returns false to stop early.
func (s *sorter) release(apply func([]event) bool) {
	const batches, batchEvents = 8, 4096
	var collecting sync.WaitGroup
	defer collecting.Wait()
	if s.free == nil {
		s.free = make(chan []event, batches)
		for range batches {
			s.free <- make([]event, batchEvents)
		}
	}
	merged, stop := make(chan []event, batches), make(chan struct{})
	go func() {
		defer close(merged)
		m := newMerger(s.queues)
		collectEvery := max(minCollectEvents, int(s.pushed)/collections)
		for !m.isDone() {
			select {
			case batch := <-s.free:
				batch = m.fill(batch[:batchEvents])
				merged <- batch
				s.uncollected += len(batch)
				if s.reclaim != nil && s.uncollected > collectEvery {
					s.uncollected = 0
					collecting.Go(s.reclaim)
				}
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
		q.old = q.len()
		used := q.head / queueChunk
		q.chunks, q.head, q.tail = q.chunks[used:], q.head-used*queueChunk, q.tail-used*queueChunk
	}
}
