package perfetto_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/testenv"
)

// checkInvariants checks what the rest of the program relies on, whatever the file held.
func checkInvariants(t *testing.T, tr *trace.Trace) {
	t.Helper()
	for id, s := range tr.Slices.All() {
		isRoot := s.Parent == trace.NoSlice
		if s.Dur < trace.Unfinished || tr.Tracks[s.Track].IsCounter || isRoot != (s.Depth == 0) || s.Parent >= id ||
			id > 0 && tr.Slices.Start(id-1) > s.TS || !isRoot && tr.Slices.Track(s.Parent) != s.Track {
			t.Fatalf("slice %d is %+v", id, s)
		}
		_, _, _ = tr.SliceName(id), tr.SliceProcess(id), tr.Category(s.Category)
	}
	for id, s := range tr.States.All() {
		if s.Dur < trace.Unfinished || s.Thread == trace.IdleThread || id > 0 && tr.States.At(id-1).TS > s.TS {
			t.Fatalf("state %d is %+v", id, s)
		}
		_, _ = tr.WakerState(id), tr.Text(s.BlockedFunction())
	}
	for id, c := range tr.Counters.All() {
		if !tr.Tracks[c.Track].IsCounter {
			t.Fatalf("counter %d is %+v", id, c)
		}
	}
	for id, p := range tr.Processes {
		if tr.Threads[p.MainThread].TID != p.PID {
			t.Fatalf("process %d is %+v", id, p)
		}
	}
	for _, s := range tr.Samples.All() {
		stackOf(tr, s.Callsite)
	}
	if tr.Span.Dur() < 0 {
		t.Fatalf("the span is %+v", tr.Span)
	}
}

// checkReadersAgree loads a file whole, in part and as a survey.
func checkReadersAgree(t *testing.T, path string) {
	t.Helper()
	whole, err1 := ingest.Load(t.Context(), path, ingest.Options{Tables: trace.AllTables})
	bare, err2 := ingest.Load(t.Context(), path, ingest.Options{})
	survey, err3 := ingest.Survey(t.Context(), path)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	checkInvariants(t, whole)
	check(t, bare.Slices.Len()+bare.States.Len()+bare.Sched.Len()+bare.Counters.Len()+bare.Logs.Len()+bare.Samples.Len()+bare.Allocations.Len(), 0)
	check(t, bare.Span, whole.Span)
	check(t, slices.Equal(bare.Threads, whole.Threads) && slices.Equal(bare.Tracks, whole.Tracks), true)
	whole.Contents.Unread = nil // which only a load for SQL has
	check(t, fmt.Sprint(survey.Contents), fmt.Sprint(whole.Contents))
	check(t, survey.Loss, whole.Loss)
}

func TestReadersAgree(t *testing.T) { checkReadersAgree(t, busyTrace().File(t)) }

func TestReadersAgreeOnRealTraces(t *testing.T) {
	for _, path := range testenv.Traces(t) {
		t.Run(filepath.Base(path), func(t *testing.T) { checkReadersAgree(t, path) })
	}
}

func TestIDsDoNotDependOnTheNumberOfCores(t *testing.T) {
	g := tracegen.New()
	app := g.Process(1, "app")
	for i := range int64(150_000) { // more names than a decoder remembers
		app.Slice(10*i, 5, fmt.Sprint("name ", i*i%100_003))
	}
	data := g.Bytes()
	names := func(cores int) (ids []trace.StringID) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		tr := read(t, data)
		for id, s := range tr.Slices.All() {
			if want := fmt.Sprint("name ", int64(id)*int64(id)%100_003); tr.Text(s.Name) != want {
				t.Fatalf("slice %d is %q, want %q", id, tr.Text(s.Name), want)
			}
			ids = append(ids, s.Name)
		}
		return ids
	}
	check(t, slices.Equal(names(1), names(5)), true)
}

func fuzzSeeds() [][]byte {
	g := tracegen.New()
	g.Raw(msg{}.Int(10, 2).Int(13, 1).Sub(6, snapshot(boot, 1000, monotonic, 100, 5, 7, private, 1)))
	g.Packet(1, 60, msg{}.Int(1, 7).Sub(4, msg{}.Int(1, 1).Int(2, 11)))
	g.Packet(1, 60, msg{}.Int(1, 8).Int(5, 7).Sub(8, msg{}.Bool(5, true)))
	g.Raw(instantAt(private, 5, "a"))
	g.Packet(9, 11, msg{}.Int(11, 7).Sub(6, msg{}.Int(2, 'X').Int(3, 5)))
	g.Packet(9, 11, msg{}.Int(11, 8).Int(9, counter).Int(30, 1))
	th := g.Unlisted(1, 11, "t")
	th.Spawn(2, g.Unlisted(1, 12, "u"))
	th.Event(3, 488, msg{}.Int(3, 100).Int(4, 500))
	th.Event(4, 329, msg{}.Int(1, 1))
	th.Print(5, "G|1|k|a|1")
	th.Exit(6)
	return [][]byte{g.Bytes(), busyTrace().Bytes()}
}

func FuzzRead(f *testing.F) {
	for _, seed := range fuzzSeeds() {
		f.Add(seed)
	}
	f.Add(tracegen.Deflate(manySlices(2)))
	f.Add(zipped(map[string][]byte{"t": gzipped(manySlices(2))}))
	f.Add(zstded(manySlices(2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		tr, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables})
		if err == nil {
			checkInvariants(t, tr)
		} else if _, ok := errors.AsType[*ingest.InputError](err); !ok {
			t.Fatal(err)
		}
	})
}
