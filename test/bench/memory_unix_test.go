//go:build unix

package bench

import (
	"os"
	"runtime"
	"runtime/debug"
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

// forgetOwnPeak is needed because a child's peak starts at its parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // only Linux has it
}
