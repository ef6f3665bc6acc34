package perfetto_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zstded(data []byte) []byte {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	defer w.Close()
	return w.EncodeAll(data, nil)
}

func zipped(files map[string][]byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, _ := w.Create(name)
		_, _ = entry.Write(files[name])
	}
	_ = w.Close()
	return out.Bytes()
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.pb")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// paddedLengths rewrites each packet's length in four bytes, as Perfetto's own writer may.
func paddedLengths(data []byte) (out []byte) {
	for len(data) > 0 {
		packet, n := protowire.ConsumeBytes(data[1:])
		size := len(packet)
		out = append(append(out, 0x0a, byte(size)|0x80, byte(size>>7)|0x80, byte(size>>14)|0x80, byte(size>>21)), packet...)
		data = data[1+n:]
	}
	return out
}

func TestEveryContainerGivesTheSameTrace(t *testing.T) {
	plain := busyTrace().Bytes()
	want := sliceRows(read(t, plain))
	for name, data := range map[string][]byte{
		"gzip":             gzipped(plain),
		"gzip members":     append(gzipped(plain[:777]), gzipped(plain[777:])...),
		"zstd":             zstded(plain),
		"deflated packets": tracegen.Deflate(plain),
		"gzip packets":     msg{}.Sub(1, msg{}.Sub(50, gzipped(plain))),
		"zstd packets":     msg{}.Sub(1, msg{}.Sub(133, zstded(plain))),
		"gzip of deflated": gzipped(tracegen.Deflate(plain)),
		"zip":              zipped(map[string][]byte{"trace.pftrace": plain}),
		"zip of gzip":      zipped(map[string][]byte{"trace.gz": gzipped(plain)}),
		"zip from a Mac":   zipped(map[string][]byte{"run/": nil, "run/t": plain, "__MACOSX/run/._t": plain, "notes.txt": []byte("\nhello")}),
		"padded lengths":   paddedLengths(plain),
		"unknown fields":   msg(slices.Clone(plain)).Sub(1, nil).Int(7, 1).Str(9, "x").Sub(1, msg{}.Sub(9999, msg{}.Int(1, 1))),
	} {
		t.Run(name, func(t *testing.T) {
			fromFile, err := ingest.Load(t.Context(), save(t, data), ingest.Options{Tables: trace.AllTables})
			if err != nil {
				t.Fatal(err)
			}
			fromPipe, err := ingest.Read(t.Context(), iotest.OneByteReader(bytes.NewReader(data)), ingest.Options{Tables: trace.AllTables})
			if err != nil {
				t.Fatal(err)
			}
			for _, tr := range []*trace.Trace{fromFile, fromPipe} {
				check(t, sliceRows(tr), want)
				check(t, tr.CutOff || tr.Loss.Damaged > 0, false)
			}
		})
	}
}

func manySlices(n int64) []byte {
	g := tracegen.New()
	app := g.Process(100, "com.example")
	for i := range n {
		app.CPU = int(i % 4)
		app.Slice(1000+10*i, 5, "work")
	}
	return g.Bytes()
}

func TestCutOffTraceIsReadUpToTheCut(t *testing.T) {
	plain := manySlices(40_000)
	for name, data := range map[string][]byte{
		"plain":       plain[:len(plain)*3/4],
		"gzip":        gzipped(plain)[:len(gzipped(plain))*3/4],
		"zstd":        zstded(plain)[:len(zstded(plain))*3/4],
		"gzip's tail": gzipped(plain)[:len(gzipped(plain))-3],
		"zero filled": append(slices.Clone(plain[:len(plain)*3/4]), make([]byte, 1<<20)...),
	} {
		t.Run(name, func(t *testing.T) {
			tr := read(t, data)
			if !tr.CutOff || tr.Slices.Len() < 15_000 {
				t.Errorf("CutOff = %v with %d slices", tr.CutOff, tr.Slices.Len())
			}
		})
	}
}

func TestDamagedPacketIsSkippedAndCounted(t *testing.T) {
	good := manySlices(3)
	broken := msg{}.Sub(1, append(msg{}.Int(8, 1), 0x0a, 0x7f)).Sub(1, msg{}.Str(50, "not zlib"))
	tr := read(t, slices.Concat(good[:0], msg{}.Sub(1, msg{}.Int(10, 1)), broken, good))
	check(t, []int{tr.Loss.Damaged, tr.Slices.Len()}, []int{2, 3})
}

func TestPacketLargerThanABlock(t *testing.T) {
	large := msg{}.Sub(1, msg{}.Int(10, 2).Sub(9999, bytes.Repeat([]byte{7}, 3<<20)))
	tr := read(t, slices.Concat(large, manySlices(3)))
	check(t, []int64{tr.Contents.UnknownPackets, int64(tr.Slices.Len())}, []int64{1, 3})
}

func TestOtherFilesAreNamed(t *testing.T) {
	plain := manySlices(3)
	empties := bytes.Repeat(msg{}.Sub(1, msg{}.Int(10, 1).Str(9999, strings.Repeat("x", 4000))), 20_000)
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"is empty", nil},
		{"is empty", gzipped(nil)},
		{"HTML", []byte("\n\n<!DOCTYPE html>\n<title>Sign in</title>")},
		{"JSON", []byte(`{"traceEvents": []}`)},
		{"JSON", gzipped([]byte("\xef\xbb\xbf[{\"ph\": \"B\"}]"))},
		{"systrace has no events", []byte("# tracer: nop\n#\n")},
		{"systrace has no events", []byte("TRACE:\n\x78\x9c\x01")},
		{"trace config", []byte("buffers { size_kb: 1024 }\n")},
		{"Git LFS", []byte("version https://git-lfs.github.com/spec/v1\n")},
		{"a text file", []byte("\nhello\n")},
		{"simpleperf", []byte("PERFILE2\x68\x00")},
		{"method trace", []byte("*version\n3\n")},
		{"heap dump is cut off", []byte("JAVA PROFILE 1.0.3\x00")},
		{"PowerShell", []byte("\xff\xfe\x0a\x00")},
		{"line ends", bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))},
		{"zero bytes", make([]byte, 4096)},
		{"unknown kind", []byte("\x89PNG\r\n\x1a\n")},
		{"binary config", tracegen.ConfigOf([]string{"linux.ftrace"})},
		{"before its first packet", plain[:5]},
		{"damaged gzip", []byte("\x1f\x8b\x00\x00\x00\x00\x00\x00\x00\x00")},
		{"incomplete zip", zipped(map[string][]byte{"t": plain})[:60]},
		{"no Perfetto trace", zipped(map[string][]byte{"a.txt": []byte("a")})},
		{"holds 2 traces", zipped(map[string][]byte{"a": plain, "b": plain})},
		{"3 times over", gzipped(gzipped(gzipped(gzipped(plain))))},
		{"limit of 256 MiB", protowire.AppendVarint(append(slices.Clone(plain), 0x0a), 1<<40)},
		{"more than 200 times", zstded(empties)},
		{"more than 200 times", msg{}.Sub(1, msg{}.Sub(133, zstded(empties)))},
	} {
		path := save(t, c.data)
		_, err := ingest.Load(t.Context(), path, ingest.Options{Tables: trace.AllTables})
		if _, ok := errors.AsType[*ingest.InputError](err); !ok || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want an InputError with %q", err, c.want)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	if _, err := ingest.Survey(t.Context(), filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := ingest.Survey(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "folder") {
		t.Errorf("a folder gave %v", err)
	}
	// A failing disk must not pass for a trace that is cut off.
	diskErr := errors.New("disk on fire")
	for _, data := range [][]byte{manySlices(20_000), gzipped(manySlices(20_000))} {
		failing := io.MultiReader(bytes.NewReader(data[:len(data)/2]), iotest.ErrReader(diskErr))
		if _, err := ingest.Read(t.Context(), failing, ingest.Options{Tables: trace.AllTables}); !errors.Is(err, diskErr) {
			t.Errorf("a failing read gave %v", err)
		}
	}
}

// cancelAtEnd cancels when its data runs out.
type cancelAtEnd struct{ cancel context.CancelFunc }

func (c cancelAtEnd) Read([]byte) (int, error) {
	c.cancel()
	return 0, io.EOF
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := ingest.Read(ctx, io.MultiReader(bytes.NewReader(manySlices(40_000)), cancelAtEnd{cancel}), ingest.Options{Tables: trace.AllTables})
	if _, isInput := errors.AsType[*ingest.InputError](err); !errors.Is(err, context.Canceled) || isInput {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	const slices = 200_000
	data := manySlices(slices)
	if perSlice := testing.AllocsPerRun(1, func() { read(t, data) }) / slices; perSlice > 0.01 {
		t.Errorf("%.3f allocations a slice", perSlice)
	}
}
