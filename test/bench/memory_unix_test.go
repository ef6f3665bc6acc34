//go:build unix

package bench

import (
	"os"
	"runtime"
	"syscall"
)

// peakMiB returns the most memory that a finished process had resident.
func peakMiB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // which counts bytes, where the others count KiB
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
