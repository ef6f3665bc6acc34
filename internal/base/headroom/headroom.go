// Package headroom says how much memory the reading of a trace may take, and holds it to that.
package headroom

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/base/text/units"
)

// limitVariable overrides the memory that a load may take.
const limitVariable = "CAPTURE_MAX_MEMORY"

// TooLargeError says that a trace needs more memory than a load may take.
type TooLargeError struct{ Limit units.Bytes }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("it needs more than the limit of %s of memory; analyse a part of a Perfetto trace with --from and --to, or raise %s",
		e.Limit.Binary(), limitVariable)
}

// AddressSpace is how much more the process could map under ulimit, when that was first asked.
var AddressSpace = sync.OnceValue(roomUnderUlimit)

// machineLimit is half of what the machine, its control group and ulimit allow. The rest is for the work on the trace.
var machineLimit = sync.OnceValue(func() uint64 {
	// The runtime has mapped more than this already, however little else it may.
	const always = 32 << 20
	least := AddressSpace()
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := provider(); err == nil {
			least = min(least, limit)
		}
	}
	return max(least/2, always)
})

// Limit is the memory that a load may take.
func Limit() (uint64, error) {
	text := os.Getenv(limitVariable)
	if text == "" {
		return machineLimit(), nil
	}
	limit, err := humanize.ParseBytes(text)
	if err != nil || limit < 1e6 {
		return 0, fmt.Errorf("%s is %q; give a size with its unit, such as 4GiB", limitVariable, text)
	}
	return min(limit, math.MaxInt64), nil
}

// Watch returns a context that ends once the heap has grown by more than limit. Watching the
// heap holds every format to it, whatever that keeps.
func Watch(ctx context.Context, limit uint64) (limited context.Context, stop func()) {
	limited, cancel := context.WithCancelCause(ctx)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	go func() {
		ticks := time.NewTicker(10 * time.Millisecond)
		defer ticks.Stop()
		for least := live[0].Value.Uint64(); ; {
			select {
			case <-limited.Done():
				return
			case <-ticks.C:
			}
			metrics.Read(live)
			if least = min(least, live[0].Value.Uint64()); live[0].Value.Uint64()-least > limit {
				cancel(&TooLargeError{units.Bytes(limit)})
			}
		}
	}()
	return limited, func() { cancel(nil) }
}
