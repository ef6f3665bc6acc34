//go:build !linux

package ingest

import "math"

func roomUnderUlimit() uint64 { return math.MaxUint64 }
