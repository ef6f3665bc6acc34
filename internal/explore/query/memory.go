package query

import (
	"errors"
	"fmt"
	"runtime/debug"
	"runtime/metrics"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/explore/query/vtab"
)

// leastMemory is what SQLite needs to start and to answer a plain query.
const leastMemory = 16 << 20

// maxMemory is the most that SQLite may use for sorting and for the script's own tables.
// It is all mapped at once, which ulimit must allow.
func maxMemory() int64 { return int64(min(4<<30, max(headroom.AddressSpace()/4, leastMemory))) }

// roomBesideTraces returns the limit on memory, and how much of it the loaded traces leave. SQLite has memory of its own,
// while the tables' indexes are on Go's heap.
func roomBesideTraces() (limit, room uint64, err error) {
	if limit, err = headroom.Limit(); err != nil {
		return 0, 0, err
	}
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}}
	// SQLite cannot use what the load has left behind on Go's heap, and the last collection may have counted some of that.
	if metrics.Read(sizes); sizes[1].Value.Uint64() > limit/4 {
		debug.FreeOSMemory()
		metrics.Read(sizes)
	}
	return limit, max(limit-min(limit, sizes[0].Value.Uint64()), leastMemory), nil
}

// reserveWithin refuses what would take Go's heap past the limit. Watching the heap would see an index only once it is built.
func reserveWithin(limit uint64) vtab.Reserve {
	const notWorthAsking = 1 << 20
	return func(bytes int) error {
		used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		fits := func() bool {
			metrics.Read(used)
			return used[0].Value.Uint64()+uint64(bytes) <= limit
		}
		if bytes < notWorthAsking || fits() {
			return nil
		}
		if debug.FreeOSMemory(); fits() {
			return nil
		}
		return errors.New(needsMemory(int64(limit)))
	}
}

func needsMemory(bytes int64) string {
	return fmt.Sprintf("the statement needs over %d MiB of memory; narrow it with WHERE, or raise CAPTURE_MAX_MEMORY", bytes>>20)
}
