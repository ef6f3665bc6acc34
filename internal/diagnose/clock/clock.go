// Package clock sums up how fast a CPU or a GPU ran.
package clock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Frequency is how long a clock spent at each speed.
type Frequency struct {
	// MeanMHz leaves out the time at 0, when the clock was off.
	MeanMHz float64 `json:"mean_mhz"`
	// Residency is in order of frequency.
	Residency []Residency `json:"residency"`
}

// Residency is the time spent at one frequency.
type Residency struct {
	MHz   float64        `json:"mhz"`
	Time  units.Duration `json:"time_ms"`
	Share units.Percent  `json:"time_pct"`
}

// PerMHz returns how many of a frequency counter's units make one MHz.
func PerMHz(t *trace.Trace, track trace.TrackID) float64 {
	if t.Tracks[track].Unit == "MHz" {
		return 1
	}
	return 1e3
}

// Of reads a frequency counter, from its first value to the end of the window. It returns nil
// if that is no time, or if the clock never ran.
func Of(s *analysis.Scope, track trace.TrackID) *Frequency {
	t := s.Trace
	var times tally.ByKey[float64, Residency]
	var total, on units.Duration
	var cycles float64
	ids := t.TrackCounters(track)
	for i, id := range ids {
		counter, end := t.Counters.At(id), t.Span.End
		if i+1 < len(ids) {
			end = t.Counters.At(ids[i+1]).TS
		}
		if dur := units.Duration(s.Clip(trace.Span{Start: counter.TS, End: end}).Dur()); dur > 0 {
			residency, _ := times.At(counter.Value)
			residency.MHz = units.Round(counter.Value / PerMHz(t, track))
			residency.Time += dur
			total += dur
			cycles += residency.MHz * float64(dur)
			if counter.Value > 0 {
				on += dur
			}
		}
	}
	if cycles <= 0 {
		return nil
	}
	frequency := &Frequency{MeanMHz: units.Round(cycles / float64(on)), Residency: times.List()}
	slices.SortFunc(frequency.Residency, func(a, b Residency) int { return cmp.Compare(a.MHz, b.MHz) })
	for i := range frequency.Residency {
		frequency.Residency[i].Share = units.Share(frequency.Residency[i].Time, total)
	}
	return frequency
}

// Describe lists a clock's frequencies, those with the most time first.
func (f Frequency) Describe(p *doc.Writer, name string) {
	steps := slices.Clone(f.Residency)
	slices.SortStableFunc(steps, func(a, b Residency) int { return cmp.Compare(b.Time, a.Time) })
	var texts []string
	for _, step := range doc.Top(p, steps, 4) {
		if step.MHz == 0 {
			texts = append(texts, fmt.Sprintf("%v off", step.Share))
		} else {
			texts = append(texts, fmt.Sprintf("%v at %.0f MHz", step.Share, step.MHz))
		}
	}
	p.Sentence("%s: %s", name, strings.Join(texts, ", "))
}
