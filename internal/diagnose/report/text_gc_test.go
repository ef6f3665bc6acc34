package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/sim/tracegen"
)

// allocatingApp decodes images in every frame. Each second that ends in a background collection,
// and the last time in one on its main thread.
func allocatingApp() *tracegen.Trace {
	const ms = tracegen.Ms
	g := tracegen.New()
	main := g.Process(100, "com.example")
	daemon, render, loader := main.Thread(101, "HeapTaskDaemon"), main.Thread(102, "RenderThread"), main.Thread(103, "loader")
	profiler := g.Profiler(0)
	for i := range int64(6) {
		ts := (10 + i) * tracegen.Sec
		collector, cause, length := daemon, "Background young", (30+i)*ms
		if i == 5 {
			collector, cause, length = main, "Alloc", 210*ms
			loader.Slice(ts+20*ms, 200*ms, "GC: Wait For Completion Alloc")
		}
		main.Counter(ts, "Heap size (KB)", 4000)
		main.Slice(ts, length+20*ms, fmt.Sprint("Choreographer#doFrame ", i+1))
		main.Slice(ts+ms, length+15*ms, "decodeThumbnail")
		main.Slice(ts+2*ms, 3*ms, "Lcom/example/Thumbnail;")
		main.Counter(ts+6*ms, "Heap size (KB)", 24000)
		main.Run(ts, length+20*ms, 0, tracegen.Sleeping)
		render.Slice(ts+length+20*ms, 3*ms, fmt.Sprint("DrawFrames ", i+1))
		profiler.Dump(ts+8*ms, tracegen.HeapDump{PID: 100, Heap: tracegen.JavaHeap, Allocations: []tracegen.Allocation{
			{Stack: tracegen.Stack{"com.example.Feed.bind", "com.example.Thumbnail.decode"}, Bytes: (i + 1) * 20e6, Count: i + 1},
		}})
		collector.Slice(ts+10*ms, length, cause+" concurrent copying GC")
		collector.Slice(ts+11*ms, ms, "FlipThreadRoots")
		collector.Slice(ts+11*ms, ms, "ThreadListFlip")
		collector.Slice(ts+12*ms, length-3*ms, "CopyingPhase")
		collector.Counter(ts+11*ms+length, "Heap size (KB)", 4000)
		if collector == daemon {
			daemon.Run(ts+10*ms, length, 1, tracegen.Sleeping)
		}
	}
	return g
}

func TestTextOfCollectionsAndRuntimeEvents(t *testing.T) {
	tr, err := ingest.Read(t.Context(), bytes.NewReader(allocatingApp().Bytes()), topics.All().LoadOptions(analysis.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	text := func(only ...analysis.TopicName) string {
		r, err := topics.All().Analyze(t.Context(), tr, analysis.Options{Apps: []string{"com.example"}, Only: only})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := Text(&out, r, TextOptions{}); err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(out.String()), " ")
	}
	if short := text(); !strings.Contains(short, "GC 6 collections took 370 ms, paused 6.0 ms (longest 1.0 ms)") {
		t.Errorf("the short report lacks the line on GC: %s", short)
	}
	full := text("gc", "runtime", "stacks")
	for _, want := range []string{
		"young 5 160.0 ms 5.0 ms 1.0 ms 1.0 ms",
		"Alloc concurrent copying 210.0 ms 1.0 ms 24.6 MB 4.1 MB over 200 ms",
		"by main (100) in Choreographer#doFrame 6 > decodeThumbnail (measured)",
		"20.5 MB by main (100) in Choreographer#doFrame > decodeThumbnail (inferred)",
		"loader (103) for a GC to end 1 200.0 ms",
		"6 of 6 frames overlapped a collection",
		"120.0 MB 100% com.example.Thumbnail.decode < com.example.Feed.bind",
		"class loading 6 18.0 ms 18.0 ms (6×)",
	} {
		if !strings.Contains(full, want) {
			t.Errorf("the full report lacks %q: %s", want, full)
		}
	}
}
