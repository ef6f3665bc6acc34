// Package bench holds the benchmarks behind the figures in docs/performance.md. Each runs the real
// program, and reports its time as a ratio to a yardstick measured in the same run:
//
//	go test ./test/bench -run '^$' -bench . -benchtime 3x
package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/testenv"
)

// buildCapture builds the program and returns its path.
func buildCapture(tb testing.TB) string {
	tb.Helper()
	return build(tb, "capture", "./cmd/capture")
}

func build(tb testing.TB, name, target string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-o", path, target)
	cmd.Dir = testenv.Root(tb)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	measure(tb, cmd)
	return path
}

// cost is what one run of a program took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64 // 0 where the system does not say
}

// measure runs a command, which must end with 0 or one of the given exit codes.
func measure(tb testing.TB, cmd *exec.Cmd, allowedExits ...int) cost {
	tb.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	forgetOwnPeak()
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil && !slices.Contains(allowedExits, cmd.ProcessState.ExitCode()) {
		tb.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMiB(cmd.ProcessState)}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
