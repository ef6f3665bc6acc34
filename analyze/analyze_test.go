package analyze

import (
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/scene"
)

func TestFindingsAndMetricsOfOneTopic(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	r, err := File(t.Context(), s.File(t), Options{Only: []string{"Startup"}})
	if err != nil {
		t.Fatal(err)
	}
	if f := r.Findings[0]; f.ID != "startup" || f.Severity != High || f.Cause.Name != "Database.open" || f.Cost.Milliseconds() != 800 ||
		f.Tree.Time != 2*time.Second || f.Tree.Children[0].Name != "bindApplication" {
		t.Errorf("%+v", f)
	}
	if _, ok := r.Metrics["cpu.app_ms"]; ok || r.Metrics["startup.duration_ms"] != 2000 {
		t.Error(r.Metrics)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	path := scene.New(34).File(t)
	if _, err := File(t.Context(), path+".gone", Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no trace: %v", err)
	}
	if _, err := File(t.Context(), path, Options{MappingFile: path + ".gone"}); err == nil {
		t.Error("a missing mapping was accepted")
	}
	if _, err := File(t.Context(), path, Options{Only: []string{"frame"}}); err == nil || !strings.Contains(err.Error(), "did you mean frames?") {
		t.Errorf("no such topic: %v", err)
	}
}

func TestALargeTraceForcesNoCollection(t *testing.T) {
	s := scene.New(34)
	for i := range int64(300_000) {
		s.Main.Slice(scene.At(1)+10*i, 5, "work")
	}
	path := s.File(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := File(t.Context(), path, Options{}); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if forced := after.NumForcedGC - before.NumForcedGC; forced > 0 {
		t.Errorf("%d collections were forced", forced)
	}
}
