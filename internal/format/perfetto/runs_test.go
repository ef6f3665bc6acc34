package perfetto_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

const signalGenerate = 325

func readForReport(t *testing.T, data []byte) *trace.Trace {
	t.Helper()
	tr, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables &^ trace.BulkCounters, Corrected: true})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

// migrating has threads that move between CPUs with slices open, beside events that a report's load drops.
// Only a trace with compact switches has its markers gathered in runs.
func migrating(seed uint64, isCompact bool) []byte {
	g, random := tracegen.New(), rand.New(rand.NewPCG(seed, 0))
	g.Compact = isCompact
	app, server := g.Process(100, "com.example"), g.Process(200, "system_server")
	threads, depths := []*tracegen.Thread{app, app.Thread(101, "a"), app.Thread(102, "b"), server.Thread(201, "c")}, make([]int, 4)
	app.Instant(tracegen.Sec-20, "first")
	for cpu := range threads {
		g.Switch(tracegen.Sec-10, cpu, tracegen.Sleeping, g.Idle(cpu)) // a CPU's first compact switch makes no row
	}
	for turn, start := 0, int64(tracegen.Sec); turn < 60; turn, start = turn+1, start+10_000 {
		for cpu, i := range random.Perm(len(threads)) {
			th, ts := threads[i], start+int64(cpu)
			th.CPU = cpu
			th.Run(ts, 9000, cpu, tracegen.Sleeping)
			for range random.IntN(300) { // a run holds 255
				switch ts += 20; random.IntN(12) {
				case 0, 1, 2, 3:
					th.Begin(ts, fmt.Sprint("work ", random.IntN(5)))
					depths[i]++
				case 4:
					th.Counter(ts, "queue", ts)
				case 5:
					th.Instant(ts, "tick")
				case 6:
					th.Event(ts, signalGenerate, msg{}.Int(4, 102))
				default:
					if depths[i] > 0 {
						th.End(ts)
						depths[i]--
					}
				}
			}
			g.CPUIdle(start+9500+int64(cpu), cpu, 1)
		}
		if turn%20 == 19 {
			g.Flush()
			start += 3 * tracegen.Sec
		}
	}
	return g.Bytes()
}

func TestRunsOfMarkersGiveWhatSingleMarkersDo(t *testing.T) {
	for seed := range uint64(3) {
		data := migrating(seed, true)
		got, want := readForReport(t, data), readForReport(t, migrating(seed, false))
		if want.Slices.Len() < 10_000 {
			t.Fatalf("it has only %d slices", want.Slices.Len())
		}
		check(t, slices.Sorted(slices.Values(sliceRows(got))), slices.Sorted(slices.Values(sliceRows(want))))
		check(t, stateRows(got, 101), stateRows(want, 101))
		check(t, got.Span, want.Span)
		check(t, got.Loss, want.Loss)
		survey, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{FactsOnly: true})
		if err != nil {
			t.Fatal(err)
		}
		check(t, fmt.Sprint(got.Contents), fmt.Sprint(survey.Contents))
	}
}

func TestWhatOthersAddToAThreadNestsInItsRunOfMarkers(t *testing.T) {
	g := tracegen.New()
	g.Compact = true
	app, killer := g.Process(100, "com.example"), g.Process(200, "lmkd")
	worker := app.Thread(101, "worker")
	worker.CPU, killer.CPU = 1, 2
	g.Packet(1, 60, msg{}.Int(1, 7).Sub(4, msg{}.Int(1, 100).Int(2, 100)))
	for _, th := range []*tracegen.Thread{app, worker, killer} {
		th.Run(10, 200, th.CPU, tracegen.Sleeping)
	}
	app.Slice(20, 50, "outer")
	app.Slice(80, 50, "later")
	g.Packet(30, 11, msg{}.Int(11, 7).Int(9, instant).Str(23, "event"))
	worker.Slice(21, 50, "work")
	killer.Event(40, signalGenerate, msg{}.Int(4, 101))
	checkRows(t, slices.Sorted(slices.Values(sliceRows(readForReport(t, g.Bytes())))),
		"t100 20+50 0 outer", "t100 30+0 1 event", "t100 80+50 0 later", "t101 21+50 0 work", "t101 40+0 1 signal_generate")
}
