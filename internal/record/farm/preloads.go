package farm

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/capture/capture/internal/base/headroom"
)

// preloads bounds the traces that are loaded as they are pulled, and held until they have been analysed.
// One that gets no room is only surveyed then, and loaded in its turn.
type preloads struct {
	room *semaphore.Weighted
	size int64
}

func newPreloads() *preloads {
	const most = 512 << 20
	limit, _ := headroom.Limit() // a load reports one that is wrong
	size := int64(min(limit/2, most))
	return &preloads{semaphore.NewWeighted(size), size}
}

// booking is one trace's part of the room.
type booking struct {
	shared *preloads
	taken  int64
}

// take waits only briefly, so that a slow device holds up no other.
func (b *booking) take(ctx context.Context, fileSize int64) bool {
	// memoryPerByte allows for compression. A few traces for each core keep it busy.
	const patience, memoryPerByte, perCore = time.Second, 8, 4
	need := max(fileSize*memoryPerByte, b.shared.size/int64(perCore*runtime.GOMAXPROCS(0)))
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if need > b.shared.size || b.shared.room.Acquire(ctx, need) != nil {
		return false
	}
	b.taken = need
	return true
}

// release may be repeated.
func (b *booking) release() {
	b.shared.room.Release(b.taken)
	b.taken = 0
}
