// Package headroom says how much memory a trace and the work on it may take, and holds it to that.
package headroom

import (
	"fmt"
	"math"
	"os"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/base/text/units"
)

// limitVariable overrides the memory that a trace may take.
const limitVariable = "CAPTURE_MAX_MEMORY"

// TooLargeError says that a trace needs more memory than it may take.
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

// WorkLimit is the memory that a load and the work on it may take together.
func WorkLimit() (uint64, error) {
	if os.Getenv(limitVariable) == "" {
		return machineLimit() / 2 * 3, nil
	}
	return Limit()
}
