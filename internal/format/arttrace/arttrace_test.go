package arttrace_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/testkit/ingesttest"
)

const (
	enter, exit, unwind = 0, 1, 2
	onCreate, load, raw = 4, 8, 12
	methods             = "0x4\tcom/a/Main\tonCreate\t()V\tMain.java\n0x8\tcom.a.Db\tload\t()V\tDb.java\n0xc\tcom.a.Db\traw\t()V\tDb.java\n"
)

// calls has a method and its action, the CPU's time and the wall's. An exception skips the exit from raw.
func calls() [][3]uint64 {
	return [][3]uint64{
		{onCreate | enter, 0, 0}, {load | enter, 10, 10}, {load | exit, 30, 50},
		{load | enter, 35, 55}, {raw | enter, 40, 60}, {load | unwind, 47, 67}, {onCreate | exit, 50, 70},
	}
}

func summary(facts string) string {
	return "*version\n3\n" + facts + "\n*threads\n7\tmain\n*methods\n"
}

func records(version uint64, hasBoth bool, before []byte, calls [][3]uint64) ingesttest.Bytes {
	size := map[bool]uint64{true: 14, false: 10}[hasBoth]
	data := append(ingesttest.Bytes("SLOW").Uint(2, version, 32).Uint(8, 1000, size, 0), before...)
	for _, call := range calls {
		data = data.Uint(2, 7).Uint(4, call[:size/4]...)
	}
	return data
}

func whole(facts string, hasBoth bool, calls [][3]uint64) []byte {
	return append([]byte(summary(facts)+methods+"*end\n"), records(3, hasBoth, nil, calls)...)
}

func streamed() []byte {
	names := ingesttest.Bytes{0, 0, 2}.Uint(2, 7).Sized(2, []byte("main"))
	for line := range strings.Lines(methods) {
		names = append(names, ingesttest.Bytes{0, 0, 1}.Sized(2, []byte(line))...)
	}
	return append(records(0xf3, true, names, calls()), ingesttest.Bytes{0, 0, 3}.Sized(4, []byte(summary("clock=dual")+"*end\n"))...)
}

func TestTimeIsCreditedToEachStack(t *testing.T) {
	const outer = "com.a.Main.onCreate"
	want := map[string]int64{outer: 18000, outer + ";com.a.Db.load": 25000, outer + ";com.a.Db.load;com.a.Db.raw": 7000}
	for name, c := range map[string]struct {
		data            []byte
		waited          int64
		hasWall, hasCPU bool
	}{
		"both clocks": {whole("clock=dual", true, calls()), 20000, true, true},
		"streamed":    {streamed(), 20000, true, true},
		"CPU time":    {whole("clock=thread-cpu", false, calls()), 0, false, true},
		"wall time":   {whole("clock=wall", false, calls()), 0, true, false},
	} {
		got := ingesttest.Read(t, c.data)
		if on, off := ingesttest.Stacks(got, &got.Samples), ingesttest.Stacks(got, &got.OffCPU); !maps.Equal(on, want) || off[outer+";com.a.Db.load"] != c.waited {
			t.Errorf("%s: on a CPU %v, off %v", name, on, off)
		}
		if m := got.Methods; got.Slices.Len() != 4 || got.CutOff || m.IsSampled || m.HasWallTime != c.hasWall || m.HasCPUTime != c.hasCPU {
			t.Errorf("%s: %d calls, cut off: %v, %+v", name, got.Slices.Len(), got.CutOff, m)
		}
	}
}

func TestSamplingIsToldByItsTimes(t *testing.T) {
	sampled := [][3]uint64{{onCreate, 0, 0}, {load, 0, 0}, {raw, 0, 0}, {raw | exit, 900, 1000}, {load | exit, 900, 1000}, {onCreate | exit, 900, 1000}}
	if !ingesttest.Read(t, whole("clock=dual", true, sampled)).Methods.IsSampled {
		t.Error("taken for instrumented")
	}
}

func TestACutTraceIsReadUpToTheCut(t *testing.T) {
	for _, data := range [][]byte{whole("clock=dual\nnum-method-calls=7", true, calls()), streamed()} {
		var counts []int
		for length := len("*version\n"); length < len(data); length++ {
			if got, err := ingesttest.Try(t, data[:length]); err == nil {
				if counts = append(counts, got.Slices.Len()); !got.CutOff {
					t.Errorf("%d of %d bytes pass for the whole", length, len(data))
				}
			}
		}
		if got := slices.Compact(counts); !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
			t.Errorf("the calls grow as %v", got)
		}
	}
}

func TestAFullBufferAndANewerVersionAreNamed(t *testing.T) {
	if !ingesttest.Read(t, whole("clock=dual\ndata-file-overflow=true", true, calls())).Loss.Overflowed {
		t.Error("the overflow went unseen")
	}
	if _, err := ingesttest.Try(t, records(5, true, nil, calls())); !strings.Contains(fmt.Sprint(err), "of version 5") {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) { ingesttest.Fuzz(f, whole("clock=dual", true, calls()), streamed()) }

func TestTheLimitOnMemoryHolds(t *testing.T) {
	ingesttest.ExpectTooLarge(t, func() []byte {
		data := whole("clock=dual", true, calls())
		return append(data, slices.Repeat(data[len(data)-2*14:], 400_000)...)
	})
}
