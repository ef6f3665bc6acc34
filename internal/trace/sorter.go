package trace

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sort"
	"sync"
)

const queueChunk = 1024 // events

// queue holds events that mostly arrive in time order.
type queue struct {
	chunks     []*[queueChunk]event
	head, tail int // positions in chunks
	latest     Nanos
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
func (q *queue) push(events []event, limit Nanos) (dropped int64) {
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

func (q *queue) earliestFrom(position int) Nanos {
	earliest := Nanos(math.MaxInt64)
	for ; position < q.tail; position++ {
		earliest = min(earliest, q.at(position).ts)
	}
	return earliest
}

// countUpTo counts the events with a time of at most ts among the first n, which are in order.
func (q *queue) countUpTo(n int, ts Nanos) int {
	return sort.Search(n, func(i int) bool { return q.at(q.head+i).ts > ts })
}

// sort puts the queue in order, keeping that of equal times. It touches only the part that needs it.
func (q *queue) sort() {
	if !q.isUnsorted {
		return
	}
	from := q.head + q.countUpTo(q.firstUnsorted-q.head, q.earliestFrom(q.firstUnsorted))
	type key struct {
		ts       Nanos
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

// sorter merges queues into one order, the same that trace_processor gives. Which of two events
// with one timestamp goes first decides who woke a thread, so ties matter.
type sorter struct {
	// queues are in order of creation, which breaks ties: packets, track events, then the CPUs'.
	queues []*queue
	byCPU  [streamsPerCPU][]*queue
	// latest is the greatest time pushed, and released the last one handed on.
	latest, released Nanos
	pushed, tooLate  int64
	uncollected      int          // events released since the last collection
	free             chan []event // batches
}

const (
	packetQueue = iota
	trackEventQueue
)

func newSorter() *sorter {
	s := &sorter{}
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
	// The tables grow as the queues shrink. Left alone, the collector would wait until both were
	// whole; a few cycles let one take over the other's memory. Neither has pointers, so they are quick.
	const collections, minCollectEvents = 16, 1 << 19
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
		collectEvery := max(minCollectEvents, m.total/collections)
		for !m.isDone() {
			select {
			case batch := <-s.free:
				batch = m.fill(batch[:batchEvents])
				merged <- batch
				if s.uncollected += len(batch); s.uncollected > collectEvery {
					s.uncollected = 0
					collecting.Go(runtime.GC)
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
			for range merged { //nolint:revive // wait for the merger to leave the queues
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

// merger takes events from sorted queues.
type merger struct {
	queues []*queue
	// waiting lists the queues that have events, by their first one's time and then by age. Busy
	// queues stay near the front, so that moving one costs less here than in a heap.
	waiting []waitingQueue
	total   int // events
}

type waitingQueue struct {
	ts    Nanos
	index int
}

func newMerger(queues []*queue) *merger {
	m := &merger{queues: queues}
	for i, q := range queues {
		if q.sort(); q.len() > 0 {
			m.total += q.len()
			m.waiting = append(m.waiting, waitingQueue{q.at(q.head).ts, i})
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
		limit := Nanos(math.MaxInt64)
		if len(m.waiting) > 1 {
			limit = m.waiting[1].ts
		}
		offset := q.head % queueChunk
		run := q.chunks[q.head/queueChunk][offset:]
		run = run[:min(len(run), q.releasable, len(batch)-n)]
		taken := 0
		for ; taken < len(run) && run[taken].ts <= limit; taken++ {
			batch[n+taken] = run[taken]
		}
		n += taken
		q.head += taken
		q.releasable -= taken
		if offset+taken == queueChunk {
			q.chunks[q.head/queueChunk-1] = nil
		}
		if q.len() == 0 {
			m.waiting = m.waiting[1:]
		} else if next := q.at(q.head).ts; next > limit || q.releasable == 0 {
			m.requeue(next)
		}
	}
	return batch[:n]
}

// requeue moves the first queue to its place for a new first event.
func (m *merger) requeue(ts Nanos) {
	waiting := m.waiting
	moved := waitingQueue{ts, waiting[0].index}
	i := 1
	for ; i < len(waiting) && (waiting[i].ts < ts || waiting[i].ts == ts && waiting[i].index < moved.index); i++ {
		waiting[i-1] = waiting[i]
	}
	waiting[i-1] = moved
}
