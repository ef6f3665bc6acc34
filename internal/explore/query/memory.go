package query

import (
	"fmt"
	"runtime"
	"runtime/metrics"

	"github.com/capture/capture/internal/base/headroom"
)

// leastMemory is what SQLite needs to start and to answer a plain query.
const leastMemory = 16 << 20

// maxMemory is the most that SQLite may use for sorting and for the script's own tables.
// It is all mapped at once, which ulimit must allow.
func maxMemory() int64 { return int64(min(4<<30, max(headroom.AddressSpace()/4, leastMemory))) }

// roomBesideTraces returns the limit on memory, and how much of it the loaded traces leave. That bounds both
// SQLite's own memory and the tables' indexes, which are on Go's heap.
func roomBesideTraces() (limit, room uint64, err error) {
	if limit, err = headroom.Limit(); err != nil {
		return 0, 0, err
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() > limit/4 { // the last collection may have seen events that are gone now
		runtime.GC()
		metrics.Read(live)
	}
	return limit, max(limit-min(limit, live[0].Value.Uint64()), leastMemory), nil
}

func needsMemory(bytes int64) string {
	return fmt.Sprintf("the statement needs over %d MiB of memory; narrow it with WHERE, or raise CAPTURE_MAX_MEMORY", bytes>>20)
}
