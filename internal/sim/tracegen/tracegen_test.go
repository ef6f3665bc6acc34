package tracegen_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func load(t *testing.T, written *tracegen.Trace) *trace.Trace {
	t.Helper()
	loaded, err := ingest.Load(t.Context(), written.File(t), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestSlicesThatTouchNestAsMeantInAnyOrder(t *testing.T) {
	written := tracegen.New()
	main := written.Process(1, "app")
	main.Slice(110, 5, "next")
	main.Slice(100, 10, "outer")
	main.Slice(105, 5, "inner")
	loaded := load(t, written)
	var got []string
	for id := range trace.SliceID(loaded.Slices.Len()) {
		s := loaded.Slices.At(id)
		got = append(got, fmt.Sprintf("%s %d+%d at depth %d", loaded.SliceName(id), s.TS, s.Dur, s.Depth))
	}
	if want := []string{"outer 100+10 at depth 0", "inner 105+5 at depth 1", "next 110+5 at depth 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunsThatTouchBecomeOneSwitchInBothEncodings(t *testing.T) {
	for _, compact := range []bool{false, true} {
		written := tracegen.New()
		written.Compact = compact
		first := written.Process(1, "app")
		second := first.Thread(2, "worker")
		written.Switch(50, 0, tracegen.Sleeping, nil)
		second.Run(110, 20, 0, tracegen.Sleeping)
		first.Run(100, 10, 0, tracegen.Uninterruptible)
		loaded := load(t, written)
		var got []string
		for id := range trace.SchedID(loaded.Sched.Len()) {
			if row := loaded.Sched.At(id); row.TS >= 100 && row.Dur > 0 {
				got = append(got, fmt.Sprintf("%s %d+%d then %v", loaded.Threads[row.Thread].Name, row.TS, row.Dur, row.EndState))
			}
		}
		if want := []string{"app 100+10 then D", "worker 110+20 then S"}; !slices.Equal(got, want) {
			t.Errorf("compact %v: got %q, want %q", compact, got, want)
		}
	}
}
