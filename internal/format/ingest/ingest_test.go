package ingest_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/testkit/scene"
)

// busyApp runs a slice every step for 1,000 s, from 100 s on. Only its first marker says whose the worker is.
func busyApp(step int64) *tracegen.Trace {
	g := tracegen.New()
	g.Compact = true
	main, worker := g.Process(100, "com.example"), g.Unlisted(100, 101, "worker")
	worker.Slice(100*tracegen.Sec, 10, "start")
	for ts := int64(100 * tracegen.Sec); ts < 1100*tracegen.Sec; ts += step {
		main.Run(ts+100, step/2, 0, tracegen.Sleeping)
		main.Slice(ts+200, step/4, "work")
		worker.Run(ts+100, step/10, 1, tracegen.Sleeping)
		if ts%(10*tracegen.Sec) == 0 {
			g.Flush()
		}
	}
	return g
}

func TestATracePastTheLimitIsRefusedButAWindowOfItIsRead(t *testing.T) {
	ingesttest.ExpectTooLarge(t, func() []byte { return busyApp(4 * tracegen.Ms).Bytes() })
	for name, early := range map[string]int64{"in order": 100, "with its first event last in the file": 40} {
		t.Run(name, func(t *testing.T) {
			g := busyApp(2 * tracegen.Ms)
			g.Flush()
			g.Battery(early*tracegen.Sec, tracegen.Battery{Percent: 50})
			path := g.File(t)
			report := func(limit string) *analysis.Report {
				t.Setenv("CAPTURE_MAX_MEMORY", limit)
				runtime.GC()
				r, err := topics.All().AnalyzeFile(t.Context(), path, analysis.Options{Apps: []string{"com.example"}, Window: scene.Between(500*time.Second, 510*time.Second)})
				if err != nil {
					t.Fatal(err)
				}
				return r
			}
			whole, excerpt := report("1GB"), report("16MB")
			if whole.Window.Loaded != nil || excerpt.Window.Loaded == nil || excerpt.Window.Loaded.Dur.Seconds() != 20 {
				t.Fatalf("they loaded %+v and %+v", whole.Window.Loaded, excerpt.Window.Loaded)
			}
			scene.Equal(t, "the app's CPU time", excerpt.Metrics["cpu.app_ms"], 6000)
			scene.Equal(t, "metrics", excerpt.Metrics, whole.Metrics)
			scene.Equal(t, "the trace", excerpt.Trace, whole.Trace)
		})
	}
}

func TestALimitWithoutAUnitIsRefused(t *testing.T) {
	t.Setenv("CAPTURE_MAX_MEMORY", "4")
	g := busyApp(100 * tracegen.Sec)
	if _, err := ingesttest.Try(t, g.Bytes()); err == nil || !strings.Contains(err.Error(), "such as 4GiB") {
		t.Errorf("got %v", err)
	}
	if _, err := ingest.Survey(t.Context(), g.File(t)); err != nil {
		t.Errorf("the limit spoils a verdict: %v", err)
	}
}

// A report's load joins a B to its E where the thread stayed on one CPU. Here it did not.
func TestMarkersOnOneCPUAreNoPairIfTheThreadWasElsewhereBetween(t *testing.T) {
	g := tracegen.New()
	g.Compact = true
	main := g.Process(100, "com.example")
	on := func(cpu int, from, to int64) {
		main.CPU = cpu
		main.Run(from, to-from, cpu, tracegen.Sleeping)
	}
	on(0, 1000, 2000)
	main.Slice(1100, 100, "leaf")
	main.Begin(1500, "first")
	on(1, 3000, 4000)
	main.End(3200)
	main.Begin(3500, "second")
	on(0, 5000, 6000)
	main.End(5500)
	loaded := ingesttest.Read(t, g.Bytes())
	var got []string
	for id, slice := range loaded.Slices.All() {
		got = append(got, fmt.Sprint(loaded.SliceName(id), " ", slice.Dur, slice.Depth))
	}
	scene.Equal(t, "slices", got, []string{"leaf 100 0", "first 1700 0", "second 2000 0"})
}

func TestAFollowerLoadsWhatTheFileEndsUpHolding(t *testing.T) {
	data := busyApp(tracegen.Sec / 10).Bytes()
	for name, saved := range map[string][]byte{"the same": data, "something else": busyApp(tracegen.Sec).Bytes()} {
		path := filepath.Join(t.TempDir(), "trace")
		if err := os.WriteFile(path, saved, 0o600); err != nil {
			t.Fatal(err)
		}
		preload := &ingest.Preload{Options: ingest.Options{Tables: trace.SliceTable}}
		follower := ingest.Follow(ingest.WithPreload(t.Context(), preload), bytes.NewReader(data), int64(len(data)))
		for written := 0; written < len(data); written += 1000 {
			follower.Wrote(int64(written))
		}
		follower.AwaitRelease()
		got, err := follower.Trace(t.Context(), path)
		if err != nil || got.Contents.FileBytes != int64(len(saved)) || (preload.Trace != nil) != slices.Equal(saved, data) {
			t.Fatalf("%s: %v, or the wrong bytes were read", name, err)
		}
		if preload.Trace != nil {
			scene.Equal(t, "slices", preload.Trace.Slices.Len(), 10_001)
		}
	}
}

func TestAFollowerSurveysATraceThatIsNotAdmitted(t *testing.T) {
	scenery := busyApp(tracegen.Sec / 10)
	data := scenery.Bytes()
	preload := &ingest.Preload{Options: ingest.Options{Tables: trace.SliceTable}, Admit: func(context.Context, int64) bool { return false }}
	follower := ingest.Follow(ingest.WithPreload(t.Context(), preload), bytes.NewReader(data), int64(len(data)))
	follower.AwaitRelease()
	if got, err := follower.Trace(t.Context(), scenery.File(t)); err != nil || got.Slices.Len() > 0 || preload.Trace != nil {
		t.Errorf("%v, or it was loaded", err)
	}
}

func TestAFollowerThatWaitsForBytesCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	follower := ingest.Follow(ctx, strings.NewReader(""), 100)
	cancel()
	if _, err := follower.Trace(ctx, filepath.Join(t.TempDir(), "absent")); err == nil {
		t.Error("it has a trace")
	}
}
