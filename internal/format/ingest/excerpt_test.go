package ingest_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// longStalls is a minute in which the threads are held from long before 30 s until long after 31 s.
func longStalls(isCompact bool) []byte {
	s := scene.New(34)
	s.Compact = isCompact
	for ms := 100.0; ms < 60_000; ms += 500 {
		scene.Run(s.Render, ms, ms+10)
		scene.Slice(s.Render, ms+1, ms+5, "tick")
		if ms < 9000 || ms > 52_000 {
			scene.Run(s.Main, ms, ms+10)
			scene.Slice(s.Main, ms+1, ms+9, "migrate")
			s.Main.Binder(scene.At(ms+2), tracegen.Ms, s.Server)
		}
	}
	s.Main.Begin(scene.At(10_000), "migrate")
	s.Main.CPU = 5 // so the ends are in another CPU's events
	scene.Slice(s.Main, 10_100, 10_200, "prepare")
	s.Main.Binder(scene.At(11_000), 39*tracegen.Sec, s.Server)
	s.Main.End(scene.At(51_000))
	scene.Run(s.Worker, 1000, 1010)
	scene.Run(s.Worker, 5000, 55_000)
	scene.Slice(s.Worker, 5001, 30_500, "Background concurrent copying GC")
	scene.Slice(s.Worker, 30_600, 54_000, "spin")
	return s.Bytes()
}

func TestAnExcerptHasWhatCrossesItsEdges(t *testing.T) {
	for _, isCompact := range []bool{false, true} {
		t.Run(fmt.Sprint("compact ", isCompact), func(t *testing.T) {
			data := longStalls(isCompact)
			o := analysis.Options{Apps: []string{scene.App}, Sections: []string{"migrate", "spin"}, Window: scene.Between(30*time.Second, 31*time.Second)}
			load := topics.All().LoadOptions(o)
			load.Excerpt = &o.Window
			loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), load)
			if err != nil {
				t.Fatal(err)
			}
			if count := loaded.Slices.Len(); count > 40 {
				t.Errorf("%d slices were loaded", count)
			}
			excerpt := scene.Analyze(t, loaded, o)
			scene.WantMetrics(t, excerpt, metric.Values{
				"slices.main_thread_max_ms": 1000, "binder.main_thread_ms": 1000, "gc.time_ms": 500, "cpu.app_ms": 1020,
				"section.migrate.sum_ms": 1000, "section.spin.sum_ms": 400,
			})
			scene.Equal(t, "metrics", excerpt.Metrics, scene.AnalyzeBytes(t, data, o).Metrics)
		})
	}
}
