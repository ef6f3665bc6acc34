package bench

import (
	"bufio"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/record/results"
)

const partialExit = 5

// simulate runs a simulated adb server in a process of its own, and returns its address.
func simulate(b *testing.B, capture string, devices, failing int, small bool) string {
	cmd := exec.CommandContext(b.Context(), capture, "simulate", "--port", "0", "--devices", strconv.Itoa(devices), "--failing", strconv.Itoa(failing),
		fmt.Sprint("--small-traces=", small))
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(address)
}

// recordAll returns the cost, the time from the first start to the last, and the number of traces.
func recordAll(b *testing.B, capture string, servers ...string) (cost, time.Duration, int) {
	dir := b.TempDir()
	spent := measure(b, exec.Command(capture, "--all", "--server", strings.Join(servers, ","), "--app", "com.example", "--time", "5s", "-o", dir), partialExit)
	captures, err := results.Load(dir)
	if err != nil {
		b.Fatal(err)
	}
	var starts []time.Time
	for _, capture := range captures {
		if capture.Measures() {
			starts = append(starts, capture.StartedAt)
		}
	}
	return spent, slices.MaxFunc(starts, time.Time.Compare).Sub(slices.MinFunc(starts, time.Time.Compare)), len(starts)
}

// BenchmarkFarm records and analyses 5 s on 200 devices on 4 servers, against the same on one device.
func BenchmarkFarm(b *testing.B) {
	const servers, devicesEach = 4, 50
	capture := buildCapture(b)
	for _, c := range []struct {
		name    string
		failing int
		small   bool
	}{{"small traces", 0, true}, {"a tenth failing", devicesEach / 10, true}, {"full traces", 0, false}} {
		b.Run(c.name, func(b *testing.B) {
			single := simulate(b, capture, 1, 0, c.small)
			var farm []string
			for range servers {
				farm = append(farm, simulate(b, capture, devicesEach, c.failing, c.small))
			}
			var ratios, peaks, spreads, cpus []float64
			for b.Loop() {
				one, _, _ := recordAll(b, capture, single)
				all, spread, saved := recordAll(b, capture, farm...)
				if want := servers * (devicesEach - c.failing); saved != want {
					b.Fatalf("%d good traces, want %d", saved, want)
				}
				ratios, peaks = append(ratios, all.wall.Seconds()/one.wall.Seconds()), append(peaks, all.peakMiB)
				spreads = append(spreads, spread.Seconds()*1000)
				cpus = append(cpus, all.cpu.Seconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "x-one-device")
			b.ReportMetric(median(peaks), "peak-MiB")
			b.ReportMetric(median(cpus), "cpu-sec")
			b.ReportMetric(median(spreads), "start-spread-ms")
		})
	}
}
