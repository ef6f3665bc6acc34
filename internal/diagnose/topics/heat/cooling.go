package heat

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// cooling is the first time that the kernel slowed a CPU or the GPU to cool it.
type cooling struct {
	device string
	ts     trace.Nanos
	states series.Series
}

func firstCooling(s *analysis.Scope) *cooling {
	for _, track := range s.Trace.TracksOfType(trace.CoolingTrack) {
		device := strings.TrimSuffix(s.Trace.Tracks[track].Name, " Cooling Device")
		if !strings.Contains(device, "cpu") && !strings.Contains(device, "gpu") {
			continue
		}
		states := s.Points(track, 1)
		for _, state := range states {
			if state.Value > 0 {
				return &cooling{device: device, ts: state.Ts, states: series.Of(device, "", states)}
			}
		}
	}
	return nil
}

// finding is for a trace that shows no cap worth telling, as when only the GPU was cooled.
func (c *cooling) finding(s *analysis.Scope) finding.Finding {
	return finding.Finding{
		ID: "capped_clock", Severity: finding.Medium, Ts: c.ts,
		Summary: fmt.Sprintf("The device was hot enough to throttle %s at %s, so it ran slower than it can.",
			c.device, s.At(c.ts)),
		Lanes: []doc.Lane{{Name: "Cooling state of " + c.device, Level: c.states}},
	}
}
