package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/testenv"
)

// badTraceExit is how analyze ends on a trace that holds no data.
const badTraceExit = 3

// stretched makes a trace of the given size by repeating the events of a real app start.
func stretched(b *testing.B, megabytes int) string {
	b.Helper()
	source := testenv.Shared(b, "traces/a15-go32-startup-cold-compose.pftrace")
	stretch := build(b, "stretch", testenv.Shared(b, "stretch/main.go"))
	out, err := os.Create(filepath.Join(b.TempDir(), "stretched.pftrace"))
	if err != nil {
		b.Fatal(err)
	}
	defer out.Close()
	cmd := exec.Command(stretch, source, strconv.Itoa(megabytes))
	cmd.Stdout = out
	measure(b, cmd)
	return out.Name()
}

// againstGzip times capture and `gzip -1` in turns on one trace, and reports the medians.
func againstGzip(b *testing.B, trace, capture string, args ...string) {
	b.Helper()
	gzip := testenv.Program(b, "gzip")
	var ratios, cpuRatios, excess, seconds, peaks []float64
	for b.Loop() {
		yardstick := measure(b, exec.Command(gzip, "-1", "-c", trace))
		ours := measure(b, exec.Command(capture, args...), badTraceExit)
		ratios = append(ratios, ours.wall.Seconds()/yardstick.wall.Seconds())
		cpuRatios = append(cpuRatios, ours.cpu.Seconds()/yardstick.cpu.Seconds())
		excess = append(excess, (ours.wall-yardstick.wall).Seconds()*1000)
		seconds, peaks = append(seconds, ours.wall.Seconds()), append(peaks, ours.peakMiB)
	}
	b.ReportMetric(0, "ns/op") // which would include gzip's time
	b.ReportMetric(median(seconds), "sec")
	b.ReportMetric(median(ratios), "x-gzip")
	b.ReportMetric(median(cpuRatios), "cpu-x-gzip")
	b.ReportMetric(median(excess), "ms-over-gzip")
	if peak := median(peaks); peak > 0 {
		b.ReportMetric(peak, "peak-MiB")
	}
}

// BenchmarkAnalyze makes the whole report at three sizes. The largest needs 2 GB of disk and of
// memory, and -short leaves it out.
func BenchmarkAnalyze(b *testing.B) {
	capture := buildCapture(b)
	for _, megabytes := range []int{20, 200, 2000} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			if testing.Short() && megabytes > 200 {
				b.Skip("too long for -short")
			}
			trace := stretched(b, megabytes)
			againstGzip(b, trace, capture, "analyze", trace)
		})
	}
}

// inTurns times a command against a yardstick, and reports the medians.
func inTurns(b *testing.B, unit string, yardstick, ours []string) {
	b.Helper()
	var ratios, cpuRatios, seconds, peaks []float64
	for b.Loop() {
		other := measure(b, exec.Command(yardstick[0], yardstick[1:]...))
		own := measure(b, exec.Command(ours[0], ours[1:]...))
		ratios, cpuRatios = append(ratios, own.wall.Seconds()/other.wall.Seconds()), append(cpuRatios, own.cpu.Seconds()/other.cpu.Seconds())
		seconds, peaks = append(seconds, own.wall.Seconds()), append(peaks, own.peakMiB)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(seconds), "sec")
	b.ReportMetric(median(ratios), unit)
	b.ReportMetric(median(cpuRatios), "cpu-"+unit)
	b.ReportMetric(median(peaks), "peak-MiB")
}

// BenchmarkParts times the report on 200 MB, and parts of it, against the whole report of the program at the path
// in BENCH_BASELINE, or else of this one.
func BenchmarkParts(b *testing.B) {
	capture, trace := buildCapture(b), stretched(b, 200)
	whole := []string{cmp.Or(os.Getenv("BENCH_BASELINE"), capture), "analyze", trace}
	for _, part := range []struct{ name, flags string }{{"all", ""}, {"startup", "--only startup"}, {"second", "--from 100s --to 101s"}} {
		b.Run(part.name, func(b *testing.B) {
			inTurns(b, "x-whole", whole, append([]string{capture, "analyze", trace}, strings.Fields(part.flags)...))
		})
	}
}

// BenchmarkWindow reports on a twentieth of 2 GB.
func BenchmarkWindow(b *testing.B) {
	if testing.Short() {
		b.Skip("too long for -short")
	}
	whole := []string{buildCapture(b), "analyze", stretched(b, 2000)}
	inTurns(b, "x-whole", whole, append(whole[:3:3], "--from", "1000s", "--to", "1118s"))
}

func BenchmarkQuery(b *testing.B) {
	capture, trace := buildCapture(b), stretched(b, 200)
	for _, query := range []struct{ name, sql string }{
		{"slice", "SELECT name, COUNT(*), AVG(dur) FROM slice GROUP BY name ORDER BY 2 DESC LIMIT 20"},
		{"args", "SELECT key, COUNT(*) FROM slice JOIN args USING (arg_set_id) GROUP BY key"},
		{"ftrace_event", "SELECT name, COUNT(*) FROM ftrace_event GROUP BY name"},
		{"ftrace-args", "SELECT EXTRACT_ARG(arg_set_id, 'newcomm'), COUNT(*) FROM ftrace_event WHERE name = 'task_rename' GROUP BY 1"},
		{"sched-thread", "SELECT t.name, SUM(s.dur) FROM sched s JOIN thread t USING (utid) GROUP BY utid ORDER BY 2 DESC LIMIT 20"},
	} {
		b.Run(query.name, func(b *testing.B) { againstGzip(b, trace, capture, "query", trace, query.sql) })
	}
}

// BenchmarkAnalyzeReal makes the whole report on each real trace. They are small, so the figure to
// read is ms-over-gzip.
func BenchmarkAnalyzeReal(b *testing.B) {
	traces, err := filepath.Glob(filepath.Join(testenv.Shared(b, "traces"), "*.pftrace"))
	if err != nil {
		b.Fatal(err)
	}
	capture := buildCapture(b)
	for _, trace := range traces {
		b.Run(strings.TrimSuffix(filepath.Base(trace), ".pftrace"), func(b *testing.B) {
			againstGzip(b, trace, capture, "analyze", trace)
		})
	}
}

// BenchmarkExplain times each kind of question against the report, on 200 MB.
func BenchmarkExplain(b *testing.B) {
	capture, trace := buildCapture(b), stretched(b, 200)
	for _, flags := range []string{"--finding 1", "--slice Choreographer#doFrame", "--thread main"} {
		b.Run(flags, func(b *testing.B) {
			inTurns(b, "x-report", []string{capture, "analyze", trace}, append([]string{capture, "explain", trace}, strings.Fields(flags)...))
		})
	}
}

// BenchmarkFolder sets a folder of links to the real traces against the sum of their single reports.
func BenchmarkFolder(b *testing.B) {
	traces, _ := filepath.Glob(filepath.Join(testenv.Shared(b, "traces"), "*.pftrace"))
	capture := buildCapture(b)
	for _, count := range []int{100, 1000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			dir := b.TempDir()
			for i := range count {
				if err := os.Symlink(traces[i%len(traces)], filepath.Join(dir, fmt.Sprintf("%d.pb", i))); err != nil {
					b.Fatal(err)
				}
			}
			var ratios, peaks []float64
			for b.Loop() {
				var singly time.Duration
				for i := range count {
					singly += measure(b, exec.Command(capture, "analyze", traces[i%len(traces)]), badTraceExit).cpu
				}
				together := measure(b, exec.Command(capture, "analyze", dir))
				ratios, peaks = append(ratios, together.cpu.Seconds()/singly.Seconds()), append(peaks, together.peakMiB)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "cpu-x-reports")
			b.ReportMetric(median(peaks), "peak-MiB")
		})
	}
}
