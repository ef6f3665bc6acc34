package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

// generated writes a trace, a step at a time, until it has a size.
func generated(b *testing.B, megabytes int, start func(*tracegen.Trace) (step func(i int64))) string {
	b.Helper()
	g := tracegen.New()
	g.Compact = true
	step, data := start(g), []byte(nil)
	for i := int64(0); len(data) < megabytes<<20; i++ {
		if step(i); i%10_000 == 9999 {
			data = append(data, g.Drain()...)
		}
	}
	return saved(b, data)
}

func saved(b *testing.B, data []byte) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "generated.pftrace")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// onlyScheduling has 800 threads on 8 cores, each of which wakes the next.
func onlyScheduling(g *tracegen.Trace) func(int64) {
	main, threads := g.Process(100, "com.example"), make([]*tracegen.Thread, 800)
	for i := range threads {
		threads[i] = main.Thread(1000+i, fmt.Sprint("worker-", i))
		threads[i].CPU = i % 8
	}
	return func(i int64) {
		ts, running, next := tracegen.Sec+i*10_000, threads[i%800], threads[(i+8)%800]
		g.Switch(ts, running.CPU, tracegen.Sleeping, running)
		running.Wake(ts+5000, next)
	}
}

// onlyThreads starts a thread, lets it run once, and ends it.
func onlyThreads(g *tracegen.Trace) func(int64) {
	main := g.Process(100, "com.example")
	return func(i int64) {
		ts, child := tracegen.Sec+i*100_000, g.Unlisted(100, 1000+int(i%30_000), fmt.Sprint("Thread-", i%30_000))
		child.CPU = 1
		main.Spawn(ts, child)
		child.Run(ts+10_000, 20_000, 1, tracegen.Sleeping)
		child.Exit(ts + 40_000)
	}
}

// BenchmarkShapes reports the memory for traces that are all of one thing, against their size.
func BenchmarkShapes(b *testing.B) {
	const megabytes = 100
	capture := buildCapture(b)
	for name, shape := range map[string]func(*tracegen.Trace) func(int64){"scheduling": onlyScheduling, "threads": onlyThreads} {
		b.Run(name, func(b *testing.B) {
			trace := generated(b, megabytes, shape)
			var peaks []float64
			for b.Loop() {
				peaks = append(peaks, measure(b, exec.Command(capture, "analyze", trace, "--app", "com.example")).peakMiB)
			}
			b.ReportMetric(median(peaks)/megabytes, "x-size")
		})
	}
}

// distinctStacks has samples of 30 frames from as many functions, no two alike.
func distinctStacks(b *testing.B, samples int64) string {
	b.Helper()
	g, random := tracegen.New(), rand.New(rand.NewPCG(1, 2))
	main, profiler := g.Process(100, "com.example"), g.Profiler(1000)
	for i := range samples {
		stack := tracegen.Stack{"main", "loop"}
		for len(stack) < 30 {
			stack = append(stack, fmt.Sprintf("/data/app/libgame.so!step%d", random.Int64N(samples)))
		}
		profiler.Sample(tracegen.Sec+i*tracegen.Ms, main, stack)
	}
	return saved(b, g.Bytes())
}

// BenchmarkDistinctStacks sets 40,000 samples against 4,000.
func BenchmarkDistinctStacks(b *testing.B) {
	capture, few, many := buildCapture(b), distinctStacks(b, 4000), distinctStacks(b, 40_000)
	page := filepath.Join(b.TempDir(), "page.html")
	for name, args := range map[string][]string{
		"report": {"analyze"}, "page": {"analyze", "--html", page}, "top": {"profile"}, "flamegraph": {"profile", "-o", page},
		"pprof": {"profile", "--format", "pprof", "-o", page + ".gz"},
	} {
		b.Run(name, func(b *testing.B) {
			inTurns(b, "x-4k", slices.Concat([]string{capture}, args, []string{few}), slices.Concat([]string{capture}, args, []string{many}))
		})
	}
}
