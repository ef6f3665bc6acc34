package perfetto

import (
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestVarintAgreesWithProtowire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0x55, 0x7f, 0x80, 0x81, 0xaa, 0xd5, 0xff, 0xff}), 0, 12).Draw(t, "bytes")
		want, wantNext := protowire.ConsumeVarint(b)
		if wantNext < 0 {
			wantNext = malformed
		}
		if got, next := varint(b, 0); got != want || next != wantNext {
			t.Fatalf("got %d, %d; want %d, %d", got, next, want, wantNext)
		}
	})
}

func TestFieldsOfAnyNumberCanBeRead(t *testing.T) {
	for _, number := range []int{1, 63, 64, 65, 1000} {
		m := parse(tracegen.Msg{}.Int(2, 9).Int(protowire.Number(number), 5).Int(protowire.Number(number), 7).Str(protowire.Number(number+2000), "text"))
		scalar, blob := uint(number), uint(number+2000)
		if !m.has(scalar) || m.uint(scalar) != 7 || m.text(blob) != "text" {
			t.Errorf("field %d is %d, and field %d is %q", scalar, m.uint(scalar), blob, m.text(blob))
		}
		if m.has(blob+1) || m.uint(blob) != 0 || m.bytes(scalar) != nil {
			t.Errorf("near field %d, one that is absent or of another type does not read as zero", number)
		}
	}
}
