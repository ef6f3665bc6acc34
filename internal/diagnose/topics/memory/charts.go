package memory

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

func (m *Result) charts(axis doc.Axis) []doc.Figure {
	const mostProcesses = 3
	var figures []doc.Figure
	for _, process := range tally.First(m.Processes, mostProcesses) {
		own := slices.Concat(
			doc.Levels(axis, "Java heap of "+process.ProcessLabel(), series.OfLevels(process.JavaHeap)...),
			doc.Levels(axis, "RSS of "+process.ProcessLabel(), series.OfLevels(process.RSS, process.Anon, process.File, process.Swap)...))
		for _, figure := range own {
			if len(process.collections) > 0 {
				figure.Chart.Bands = process.collections
				figure.Legend = append(figure.Legend, doc.Key{Colour: "gc", Name: "garbage collection"})
			}
			figures = append(figures, figure)
		}
	}
	for _, figure := range doc.Levels(axis, "Available on the device", series.OfLevels(m.DeviceAvailable)...) {
		for _, kill := range m.Kills {
			figure.Chart.Bands = append(figure.Chart.Bands, doc.Band{Ts: kill.Ts, Label: "killed " + kill.ProcessLabel()})
			figure.Legend = []doc.Key{{Colour: "gc", Name: "low-memory kill"}}
		}
		figures = append(figures, figure)
	}
	for i := range figures {
		figures[i].Small = i >= 2 && len(figures) > 3
	}
	return figures
}

func (m *Result) killLanes() []doc.Lane {
	lanes := []doc.Lane{{Name: "Low-memory kills"}}
	for _, kill := range m.Kills {
		lanes[0].Pieces = append(lanes[0].Pieces, doc.Piece{Ts: kill.Ts, Name: "killed " + kill.ProcessLabel(), Detail: kill.Reason, IsCause: true})
	}
	if m.DeviceAvailable != nil {
		lanes = append(lanes, doc.Lane{Name: "Available on the device", Level: m.DeviceAvailable.Series})
	}
	return lanes
}

// collectionBands marks a process's collections, or of very many the longest.
func collectionBands(s *analysis.Scope, process trace.ProcessID) []doc.Band {
	const most = 300
	var bands []doc.Band
	for _, c := range s.Collections() {
		if c.Process == process {
			dur := units.Duration(c.Span.Dur())
			label := fmt.Sprintf("GC #%d (%s), %s", len(bands)+1, c.Cause, dur.Precise())
			bands = append(bands, doc.Band{Ts: c.Span.Start, Dur: dur, Label: label})
		}
	}
	return tally.GreatestFirst(bands, most, func(b doc.Band) units.Duration { return b.Dur })
}
