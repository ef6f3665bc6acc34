package story

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestARingThatDrainedEarlyHasOldDataAndThenAGap(t *testing.T) {
	const ring = `buffers { size_kb: 256 fill_policy: RING_BUFFER } write_into_file: true file_write_period_ms: 2073600000 `
	r := Begin(session(t, 34, ring+ftrace("")))
	r.trace.Raw(tracegen.Msg{}.Sub(36, tracegen.Msg{})) // the service's sync marker
	early := r.Until(begins + 2*sec)
	v := judge.Trace(load(t, append(early, r.FinishRing(begins+60*sec)...)), judge.Request{})
	if len(v.Gaps) != 1 || v.Gaps[0].StartNS > begins+3*sec || v.Gaps[0].EndNS < begins+50*sec {
		t.Fatalf("got %+v", v)
	}
	if v.Fails(false) || v.Whole == nil || v.Whole.StartNS != v.Gaps[0].EndNS {
		t.Errorf("it is %s, and whole for %+v", v.Status, v.Whole)
	}
}
