//go:build !linux

package headroom

import "math"

func roomUnderUlimit() uint64 { return math.MaxUint64 }
