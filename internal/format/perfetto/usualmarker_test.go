package perfetto

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestTheQuickPathForMarkersAgreesWithTheGeneralOne(t *testing.T) {
	text := rapid.StringMatching(`[BBEEC]\|(1|12|123|12345678|)(\|[a1|\n\x00]{0,3})?\n?`)
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		quick, general := newDecoder(true, trace.Options{Corrected: true}), newDecoder(true, trace.Options{Corrected: true})
		quick.decodeBlock(&block{})
		general.decodeBlock(&block{})
		for range 50 {
			data := tracegen.Msg{}.Int(1, rapid.Int64Min(0).Draw(t, "ts")).Int(2, rapid.Int64Range(0, 300).Draw(t, "tid")).
				Sub(printEvent, tracegen.Msg{}.Str(printText, text.Draw(t, "text")))
			data = append(data, slices.Repeat([]byte("1"), 200)...)[:len(data)] // what follows must not count
			if general.decodeFtraceEvent(data); quick.decodeUsualMarker(data) {
				taken++
			} else {
				quick.decodeFtraceEvent(data)
			}
		}
		if !slices.Equal(quick.block.events, general.block.events) {
			t.Fatalf("got %v, want %v", quick.block.events, general.block.events)
		}
	})
	if taken == 0 {
		t.Error("the quick path was never taken")
	}
}
