package perfetto

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/slab"
)

// plainMerge is the ordering rule, written without regard for speed: the earliest event goes next;
// on a tie, one from the queue that supplied the last event, or else from the oldest queue.
func plainMerge(queues [][]event) (merged []event) {
	for _, q := range queues {
		slices.SortStableFunc(q, func(a, b event) int { return cmp.Compare(a.ts, b.ts) })
	}
	for current := -1; ; {
		best := -1
		for i, q := range queues {
			if len(q) > 0 && (best < 0 || q[0].ts < queues[best][0].ts || q[0].ts == queues[best][0].ts && i == current) {
				best = i
			}
		}
		if best < 0 {
			return merged
		}
		merged, queues[best], current = append(merged, queues[best][0]), queues[best][1:], best
	}
}

func TestPackedEventsComeBackAsTheyWere(t *testing.T) {
	anyEvent := rapid.Custom(func(t *rapid.T) event {
		return event{
			ts: rapid.Int64().Draw(t, "ts"), tid: rapid.Int32().Draw(t, "tid"), name: trace.StringID(rapid.Int32().Draw(t, "name")), arg: rapid.Int32().Draw(t, "arg"),
			aux: rapid.Uint16().Draw(t, "aux"), kind: eventKind(rapid.Uint8().Draw(t, "kind")), flag: rapid.Uint8().Draw(t, "flag"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		packed := packedEvents{pool: &slab.Pool{}}
		var want, got []event
		for range 4 {
			events := slices.Repeat(rapid.SliceOf(anyEvent).Draw(t, "events"), rapid.IntRange(1, 500).Draw(t, "times"))
			packed.append(events)
			want, got = append(want, events...), append(got, packed.take(make([]event, rapid.IntRange(0, 3000).Draw(t, "taken")))...)
		}
		if got = append(got, packed.take(make([]event, len(want)))...); !slices.Equal(got, want) {
			t.Fatal("the events differ")
		}
	})
}

func TestSorterFollowsTheRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, queues := newSorter(&slab.Pool{}), make([][]event, 2+4)
		s.cpuQueue(3, switchStream)
		var id int32
		for range rapid.IntRange(0, 30).Draw(t, "runs") {
			queue := rapid.IntRange(0, len(queues)-1).Draw(t, "queue")
			start, perTick := rapid.Int64Range(0, 50).Draw(t, "start"), rapid.Int64Range(1, 300).Draw(t, "per tick")
			for i := range rapid.Int64Range(1, 2000).Draw(t, "length") {
				id++
				e := event{ts: start + i/perTick, tid: id}
				s.push(s.queues[queue], e)
				queues[queue] = append(queues[queue], e)
			}
		}
		var got []event
		s.releaseAll(func(batch []event) bool {
			got = append(got, batch...)
			return true
		})
		if !slices.Equal(got, plainMerge(queues)) {
			t.Fatal("the orders differ")
		}
	})
}
