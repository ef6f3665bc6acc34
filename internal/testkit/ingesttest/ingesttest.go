// Package ingesttest has what the tests of every format's reader need.
package ingesttest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
)

// Try reads data as a report does.
func Try(t testing.TB, data []byte) (*trace.Trace, error) {
	return ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables, Corrected: true})
}

// Read is Try for data that must be readable.
func Read(t testing.TB, data []byte) *trace.Trace {
	t.Helper()
	loaded, err := Try(t, data)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// ExpectTooLarge checks that a file that needs tens of megabytes is refused under a limit of 2, plain and in gzip.
func ExpectTooLarge(t *testing.T, makeData func() []byte) {
	t.Helper()
	t.Setenv("CAPTURE_MAX_MEMORY", "2MB")
	plain := filepath.Join(t.TempDir(), "large")
	if err := saveBothWays(plain, makeData()); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{plain, plain + ".gz"} {
		runtime.GC() // or the test's own garbage would put off the next collection
		_, err := ingest.Load(t.Context(), path, ingest.Options{Tables: trace.AllTables, Corrected: true})
		if _, ok := errors.AsType[*headroom.TooLargeError](err); !ok {
			t.Errorf("%s gives %v", filepath.Base(path), err)
		}
	}
}

func saveBothWays(path string, data []byte) error {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // the level is valid
	_, err := w.Write(data)
	return errors.Join(err, w.Close(), os.WriteFile(path, data, 0o600), os.WriteFile(path+".gz", packed.Bytes(), 0o600))
}

// Stacks sums the weights of samples by their stacks, written as outer;inner.
func Stacks(t *trace.Trace, samples *trace.Table[trace.SampleID, trace.Sample]) map[string]int64 {
	sums := map[string]int64{}
	for _, s := range samples.All() {
		var names []string
		for site := s.Callsite; site != trace.NoCallsite; site = t.Callsites[site].Parent {
			names = append(names, t.Text(t.Frames[t.Callsites[site].Frame].Name))
		}
		slices.Reverse(names)
		sums[strings.Join(names, ";")] += s.Weight
	}
	return sums
}

// Fuzz holds a reader to the model's rules, whatever it is given.
func Fuzz(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		loaded, err := Try(t, data)
		if err != nil {
			return
		}
		for stack, weight := range Stacks(loaded, &loaded.Samples) {
			if weight < 0 {
				t.Errorf("%s weighs %d", stack, weight)
			}
		}
		for _, s := range loaded.Slices.All() {
			if s.Dur < trace.Unfinished {
				t.Errorf("%+v", s)
			}
		}
	})
}

// Bytes builds a little-endian file.
type Bytes []byte

// Uint appends numbers of a size.
func (b Bytes) Uint(size int, values ...uint64) Bytes {
	for _, value := range values {
		b = append(slices.Clip(b), binary.LittleEndian.AppendUint64(nil, value)[:size]...)
	}
	return b
}

// Text appends text and a zero.
func (b Bytes) Text(text string) Bytes { return slices.Concat(b, []byte(text), []byte{0}) }

// Sized appends data after its length, which is a number of a size.
func (b Bytes) Sized(size int, data []byte) Bytes {
	return append(b.Uint(size, uint64(len(data))), data...)
}
