package perfetto

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// crossings finds the threads' slices and binder calls that are open at an excerpt's edges. It follows
// what begins and ends outside the excerpt, and keeps only a stack for each thread.
type crossings struct {
	trace *trace.Trace
	// sorter is apart from the reader's. A slice may begin on one CPU and end on another.
	sorter *sorter
	// open has, for each thread, the events that began its open slices, the outermost first.
	open map[int32][]openSlice
	// inFlight has the binder transactions that were sent but not yet received, by id.
	inFlight map[int32]transaction
	// extensions belong to the next event.
	extensions []event
	hasEntered bool
	// begins and ends are what the excerpt lacks.
	begins []openSlice
	ends   []event
}

// openSlice is an event with the extensions that come before it.
type openSlice struct {
	event
	extensions []event
}

type transaction struct {
	kind trace.BinderKind
	// serving has the two ends of the server's slice, for a reply.
	serving [2]openSlice
}

// deepestStack bounds the stack of a thread whose slices never end, as the builder does.
const deepestStack = 512

func newCrossings(b *trace.Builder) *crossings {
	return &crossings{
		trace: b.Trace, sorter: newSorter(&b.Memory),
		open: map[int32][]openSlice{}, inFlight: map[int32]transaction{},
	}
}

// follow takes events in time order.
func (c *crossings) follow(events []event) bool {
	for i := range events {
		e := &events[i]
		if e.kind == extension {
			c.extensions = append(c.extensions, *e)
			continue
		}
		if e.ts >= c.trace.Excerpt.Start {
			c.enter()
		}
		switch {
		case e.kind == binderSend:
			c.send(e)
		case e.kind == binderReceive:
			c.receive(e)
		case e.kind == binderReturn:
			c.fail(e)
		case e.flag == 'B':
			c.begin(e)
		default:
			c.end(e)
		}
		c.extensions = c.extensions[:0]
	}
	return true
}

// enter notes what is open at the excerpt's start, the first time that it is called.
func (c *crossings) enter() {
	if c.hasEntered {
		return
	}
	c.hasEntered = true
	for _, tid := range slices.Sorted(maps.Keys(c.open)) {
		c.begins = append(c.begins, c.open[tid]...)
	}
	// Without the reply, its receipt would not end the client's call.
	for _, id := range slices.Sorted(maps.Keys(c.inFlight)) {
		serving := c.inFlight[id].serving
		c.begins = append(c.begins, serving[:]...)
	}
	c.begins = slices.DeleteFunc(c.begins, func(s openSlice) bool { return s.kind == extension })
	slices.SortStableFunc(c.begins, func(a, b openSlice) int { return cmp.Compare(a.ts, b.ts) })
	clear(c.open)
}

func (c *crossings) isInside(e *event) bool { return c.hasEntered && e.ts <= c.trace.Excerpt.End }

func (c *crossings) whole(e *event) openSlice { return openSlice{*e, slices.Clone(c.extensions)} }

func (c *crossings) begin(e *event) {
	if stack := c.open[e.tid]; !c.isInside(e) && len(stack) < deepestStack {
		c.open[e.tid] = append(stack, c.whole(e))
	}
}

// end closes a thread's innermost slice, and returns it if it began on the same side of the excerpt.
func (c *crossings) end(e *event) (closed openSlice) {
	switch stack := c.open[e.tid]; {
	case c.isInside(e):
	case len(stack) > 0:
		closed, c.open[e.tid] = stack[len(stack)-1], stack[:len(stack)-1]
	case c.hasEntered:
		c.ends = append(c.ends, event{ts: e.ts, tid: e.tid, kind: marker, flag: 'E', aux: 1})
	}
	return closed
}

func (c *crossings) send(e *event) {
	if c.trace.Contents.Events&trace.BinderReceipts == 0 {
		return
	}
	switch kind := trace.BinderKind(e.flag); kind {
	case trace.SyncCall:
		c.begin(e)
		c.inFlight[e.arg] = transaction{kind: kind}
	case trace.Reply:
		c.inFlight[e.arg] = transaction{kind, [2]openSlice{c.end(e), c.whole(e)}}
	}
}

func (c *crossings) receive(e *event) {
	sent, ok := c.inFlight[e.arg]
	delete(c.inFlight, e.arg)
	if ok && sent.kind == trace.Reply {
		c.end(e)
	} else if ok {
		c.begin(e)
	}
}

// fail ends a call to which no reply will come.
func (c *crossings) fail(e *event) {
	if stack := c.open[e.tid]; len(stack) > 0 && stack[len(stack)-1].kind == binderSend {
		c.end(e)
	}
}

// finish returns the events that the excerpt lacks, in time order.
func (c *crossings) finish() (events []event) {
	c.sorter.releaseAll(c.follow)
	c.enter()
	for _, begin := range c.begins {
		events = append(append(events, begin.extensions...), begin.event)
	}
	return append(events, c.ends...)
}
