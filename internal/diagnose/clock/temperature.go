package clock

import (
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

// Temperature is a thermal zone's highest reading.
type Temperature struct {
	Zone    string  `json:"zone"`
	Celsius float64 `json:"celsius"`
	Ts      int64   `json:"ts_ns"`
}

// Hottest returns the highest reading of any zone, or nil, and all of that zone's readings.
func Hottest(s *analysis.Scope) (found *Temperature, readings series.Series) {
	for _, track := range s.Trace.TracksOfType(trace.ThermalTrack) {
		zone, points := strings.TrimSuffix(s.Trace.Tracks[track].Name, " Temperature"), s.Levels(track, 1)
		for i := range points {
			// ftrace gives thousandths of a degree, and polling whole degrees. Some zones are not
			// thermometers at all, and report a voltage or a current.
			if points[i].Value > 1000 {
				points[i].Value /= 1000
			}
			if celsius := points[i].Value; celsius > 0 && celsius < 130 && (found == nil || celsius > found.Celsius) {
				found = &Temperature{zone, units.Round(celsius), points[i].Ts}
			}
		}
		if found != nil && found.Zone == zone {
			readings = series.Of(zone, "°C", points)
		}
	}
	return found, readings
}
