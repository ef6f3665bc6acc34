package perfetto

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/capture/capture/internal/model/trace"
)

const (
	// Beyond maxDecoders, taking blocks in order is the limit.
	maxDecoders = 6
	// A survey must stay small, and one block of compressed packets can grow to several megabytes.
	maxSurveyDecoders = 2
)

// pipeline has no goroutine that only consumes. Whichever decoder finishes the block that is due
// does that, while the block is still in its core's cache, and no core sleeps between two blocks.
type pipeline struct {
	consume func(*block) error
	free    chan *block

	splitting sync.Mutex
	stream    *splitter
	split     int

	ordering sync.Mutex
	// decoded has the blocks that wait, by number. due is the next to consume.
	decoded map[int]*block
	due     int
}

// decodeAll splits the stream, decodes its blocks on several cores, and passes them to consume in
// file order, one at a time. A block is valid only during that call.
func decodeAll(ctx context.Context, s *splitter, isFull bool, o trace.Options, consume func(*block) error) error {
	decoders := min(runtime.GOMAXPROCS(0), maxDecoders)
	inFlight := 3 * decoders
	if !isFull {
		decoders, inFlight = min(decoders, maxSurveyDecoders), maxSurveyDecoders+1
	}
	p := &pipeline{consume: consume, stream: s, free: make(chan *block, inFlight), decoded: map[int]*block{}}
	for range inFlight {
		p.free <- &block{}
	}
	group, stopped := errgroup.WithContext(ctx)
	for range decoders {
		group.Go(func() error {
			d := newDecoder(isFull, o)
			defer d.close()
			return p.work(stopped, d)
		})
	}
	return group.Wait()
}

func (p *pipeline) work(ctx context.Context, d *decoder) error {
	for ctx.Err() == nil {
		select {
		case b := <-p.free:
			number, ok := p.fill(b)
			if !ok {
				p.free <- b
				return nil
			}
			d.decodeBlock(b)
			if err := p.deliver(b, number); err != nil {
				return err
			}
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// fill reads the next block, if there is one.
func (p *pipeline) fill(b *block) (number int, ok bool) {
	p.splitting.Lock()
	defer p.splitting.Unlock()
	if p.stream.done {
		return 0, false
	}
	b.data, b.err = p.stream.next(b.data)
	p.stream.done = p.stream.done || b.err != nil
	p.split++
	return p.split - 1, true
}

// deliver leaves a block to wait or, if it is due, consumes it and all that wait behind it.
func (p *pipeline) deliver(b *block, number int) error {
	p.ordering.Lock()
	if number != p.due {
		p.decoded[number], b = b, nil
	}
	p.ordering.Unlock()
	for b != nil {
		if b.err != nil {
			return b.err
		}
		if err := p.consume(b); err != nil {
			return err
		}
		p.free <- b
		p.ordering.Lock()
		p.due++
		b = p.decoded[p.due]
		delete(p.decoded, p.due)
		p.ordering.Unlock()
	}
	return nil
}
