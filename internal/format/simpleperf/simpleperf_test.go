package simpleperf_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/testkit/testenv"
)

type (
	bytes = ingesttest.Bytes
	msg   = tracegen.Msg
)

// function fills 0x100 bytes of a file of its own, which is mapped at (its number + 1) << 20.
type function struct {
	name, file string
	kind       uint64
}

const start, interpret, onDraw, mix = 0, 1, 2, 3

func functions() []function {
	return []function{{"start", "/system/lib64/libc.so", 2}, {"interpret", "/apex/lib64/libart.so", 2}, {"a.View.onDraw", "/data/base.vdex", 3}, {"mix", "/data/libgame.so", 2}}
}

// sample has its stack from the innermost. Event 1 is leaving the CPU.
type sample struct {
	ts, event, count uint64
	stack            []uint64
}

func samples() []sample {
	return []sample{
		{100, 0, 30, []uint64{mix, onDraw, interpret, start}}, {200, 1, 1, []uint64{onDraw, start}},
		{900, 0, 50, []uint64{mix, onDraw, start}}, {950, 0, 7, []uint64{interpret, start}},
	}
}

func perfData() []byte { return packedPerfData(false) }

func packedPerfData(compresses bool) []byte {
	const fields, header, attribute, user = 1 | 2 | 4 | 32 | 64 | 256, 104, 80, 2
	var data, files bytes
	record := func(kind uint64, body bytes) {
		data = append(data.Uint(4, kind).Uint(2, user, uint64(8+len(body))), body...)
	}
	record(3, bytes{}.Uint(4, 7, 7).Text("com.example"))
	for i, f := range functions() {
		record(1, bytes{}.Uint(4, 7, 7).Uint(8, uint64(i+1)<<20, 0x1000, 0x4000).Text(f.file))
		address := map[uint64]uint64{2: 0x5000, 3: 0x4000}[f.kind] // a library's code is not where its offset says
		files = files.Sized(4, bytes{}.Text(f.file).Uint(4, f.kind).Uint(8, 0x5000).Uint(4, 1).Uint(8, address).Uint(4, 0x100).Text(f.name).Uint(8, 0x4000))
	}
	for _, s := range slices.Backward(samples()) { // each CPU's come in runs, and so out of order
		body := bytes{}.Uint(8, (s.stack[0]+1)<<20+8).Uint(4, 7, 7).Uint(8, s.ts, 50+s.event, s.count, uint64(len(s.stack)))
		for _, f := range s.stack {
			body = body.Uint(8, (f+1)<<20+8)
		}
		record(9, body)
	}
	if compresses {
		packed := zstd.EncodeTo(nil, data)
		data = nil
		record(81, packed[:20])
		record(81, packed[20:])
	}
	facts := bytes{}.Text("trace_offcpu").Text("true").Text("event_type_info").Text("cpu-clock,1,0\nsched:sched_switch,2,9")
	const ids = header + 2*attribute
	file := bytes("PERFILE2").Uint(8, header, attribute, header, 2*attribute, ids+16, uint64(len(data)), 0, 0, 0, 0, 3, 0)
	for event := range uint64(2) {
		file = file.Uint(4, 1+event, 64).Uint(8, 0, 0, fields, 0, 0, 0, 0, ids+8*event, 8)
	}
	file = append(file.Uint(8, 50, 51), data...)
	end := uint64(len(file) + 32)
	return slices.Concat(file.Uint(8, end, uint64(len(files)), end+uint64(len(files)), uint64(len(facts))), files, facts)
}

func report() []byte {
	file := bytes("SIMPLEPERF").Uint(2, 1)
	for _, s := range samples() {
		m := msg{}.Int(1, int64(s.ts)).Int(2, 7).Int(4, int64(s.count)).Int(5, int64(s.event))
		for _, f := range s.stack {
			m = m.Sub(3, msg{}.Int(1, 8).Int(2, int64(f)).Int(3, 0).Bool(4, f == onDraw))
		}
		file = file.Sized(4, msg{}.Sub(1, m))
	}
	for i, f := range functions() {
		file = file.Sized(4, msg{}.Sub(3, msg{}.Int(1, int64(i)).Str(2, f.file).Str(3, f.name)))
	}
	file = file.Sized(4, msg{}.Sub(4, msg{}.Int(1, 7).Int(2, 7).Str(3, "com.example")))
	return file.Sized(4, msg{}.Sub(5, msg{}.Str(1, "cpu-clock").Str(1, "sched:sched_switch").Bool(6, true))).Uint(4, 0)
}

func TestBothFormatsGiveTheSameStacks(t *testing.T) {
	for _, data := range [][]byte{perfData(), packedPerfData(true), report()} {
		got := ingesttest.Read(t, data)
		on, off := ingesttest.Stacks(got, &got.Samples), ingesttest.Stacks(got, &got.OffCPU)
		if !maps.Equal(on, map[string]int64{"start;a.View.onDraw;mix": 80, "start;interpret": 7}) || !maps.Equal(off, map[string]int64{"start;a.View.onDraw": 700}) ||
			got.CutOff || got.Timebase.Name != "cpu-clock" {
			t.Errorf("%.10q: on a CPU %v, off %v, cut off: %v, %+v", data, on, off, got.CutOff, got.Timebase)
		}
	}
}

func TestACutRecordingIsReadUpToTheCut(t *testing.T) {
	for _, data := range [][]byte{perfData(), report()} {
		most := 0
		for length := 16; length < len(data); length++ {
			if got, err := ingesttest.Try(t, data[:length]); err == nil {
				if most = max(most, got.Samples.Len()); !got.CutOff {
					t.Errorf("%.10q: %d of %d bytes pass for the whole", data, length, len(data))
				}
			}
		}
		if most != 3 {
			t.Errorf("%.10q: at most %d samples", data, most)
		}
	}
}

// That file leaves out each stack's innermost frame, and has other spellings for native code. So the Java
// methods above the innermost frame are compared.
func TestStacksAreThoseOfSimpleperfsOwnTest(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "files/simpleperf-jit-symbol.data"))
	folded, foldedErr := os.ReadFile(testenv.Shared(t, "files/simpleperf-jit-symbol.expected.folded"))
	if err != nil || foldedErr != nil {
		t.Fatal(err, foldedErr)
	}
	shape := func(frames []string) string {
		for i, frame := range frames {
			frame = strings.TrimSuffix(frame, "_[j]")
			if frames[i] = "native"; strings.Contains(frame, ".") && !strings.ContainsAny(frame, "[ (") && !strings.HasPrefix(frame, "_Z") {
				frames[i] = frame
			}
		}
		return strings.Join(frames, ";")
	}
	difference := map[string]int64{}
	for line := range strings.Lines(string(folded)) {
		space := strings.LastIndexByte(line, ' ')
		weight, _ := strconv.ParseInt(strings.TrimSpace(line[space:]), 10, 64)
		difference[shape(strings.Split(line[:space], ";")[1:])] += weight
	}
	got := ingesttest.Read(t, data)
	for stack, weight := range ingesttest.Stacks(got, &got.Samples) {
		frames := strings.Split(stack, ";")
		difference[shape(frames[:len(frames)-1])] -= weight
	}
	if maps.DeleteFunc(difference, func(_ string, weight int64) bool { return weight == 0 }); len(difference) > 0 {
		t.Errorf("%.3000s", fmt.Sprint(difference))
	}
}

func FuzzReadData(f *testing.F)   { ingesttest.Fuzz(f, perfData()) }
func FuzzReadReport(f *testing.F) { ingesttest.Fuzz(f, report()) }

func TestTheLimitOnMemoryHolds(t *testing.T) {
	for _, start := range [][]byte{perfData(), report()} {
		ingesttest.ExpectTooLarge(t, func() []byte { return append(start, make([]byte, 10<<20)...) })
	}
}
