package trace

import (
	"cmp"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/capture/capture/internal/model/trace/slab"
)

// Each of these is often at the edge of what can be packed.
var (
	anyID   = rapid.OneOf(rapid.Int32Range(0, 9), rapid.Int32Range(idMask-1, idMask+1), rapid.Int32Min(0))
	anyTime = rapid.OneOf(rapid.Int64Range(Unfinished, 99), rapid.Int64Range(math.MaxUint32-3, math.MaxUint32+1), rapid.Int64Range(-1<<62, 1<<62))
)

func TestPackedSlicesReadAsTheyWereWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows SliceRows
		var want []Slice
		pool := &slab.Pool{}
		for range 200 {
			s := Slice{
				TS: anyTime.Draw(t, "ts"), Dur: anyTime.Draw(t, "dur"), Name: StringID(anyID.Draw(t, "name")), Track: TrackID(anyID.Draw(t, "track")),
				Parent: SliceID(anyID.Draw(t, "parent") - 1), Depth: rapid.Uint16Max(maxDepth).Draw(t, "depth"), Category: CategoryID(anyID.Draw(t, "category")),
			}
			id := rows.add(pool, s.TS, s.Dur, s.Name, s.Track, &sliceStack{top: s.Parent, depth: s.Depth}, s.Category)
			if rapid.Bool().Draw(t, "ends") {
				s.Dur = anyTime.Draw(t, "end")
				rows.setDur(id, s.Dur)
			}
			want = append(want, s)
		}
		for id, got := range rows.All() {
			if s := want[id]; got != s || rows.Start(id) != s.TS || rows.Name(id) != s.Name || rows.Track(id) != s.Track || rows.Parent(id) != s.Parent {
				t.Fatalf("%+v reads as %+v", s, got)
			}
		}
	})
}

func TestPackedStatesReadAsTheyWereWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows StateRows
		var want []ThreadState
		pool := &slab.Pool{}
		for range 200 {
			s := ThreadState{
				TS: anyTime.Draw(t, "ts"), Dur: anyTime.Draw(t, "dur"), Thread: ThreadID(anyID.Draw(t, "thread")), detail: anyID.Draw(t, "detail"),
				State: rapid.SampledFrom([]State{0, Running, Runnable, Preempted, Sleeping, Uninterruptible | NoLoad | Idle}).Draw(t, "state"), FromIRQ: Maybe(anyID.Draw(t, "irq") % 3),
			}
			if s.State == Running {
				s.CPU, s.detail = uint16(s.detail), 0
			}
			id := rows.open(pool, s.TS, s.Thread, s.State, s.detail+int32(s.CPU), s.FromIRQ)
			if function := anyID.Draw(t, "function"); s.State.IsUninterruptible() {
				s.IOWait, s.detail = Yes, cmp.Or(function, s.detail)
				rows.setReason(id, Yes, StringID(function))
			}
			rows.setDur(id, s.Dur)
			want = append(want, s)
		}
		for id, got := range rows.All() {
			if s := want[id]; got != s || rows.Start(id) != s.TS || rows.Thread(id) != s.Thread {
				t.Fatalf("%+v reads as %+v", s, got)
			}
		}
	})
}
