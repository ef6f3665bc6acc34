package trace

import (
	"sort"
	"strings"
)

// TimelineID is a row id of Timeline.
type TimelineID int32

// TimelineFrame is a slice of SurfaceFlinger's frame timeline, which is named by its token.
type TimelineFrame struct {
	// SurfaceToken is the app's vsync id, as in "Choreographer#doFrame <id>". A display frame has none.
	SurfaceToken, DisplayToken int64
	Slice                      SliceID
	Process                    ProcessID
	Layer                      StringID
	// Actual is false on the expected timeline. IsDisplay marks SurfaceFlinger's own frames.
	Actual, IsDisplay bool

	// The rest is set in actual frames.
	OnTimeFinish, GPUComposition bool
	IsBuffer                     Maybe
	Jank                         Jank
	Present                      Present
	Prediction                   Prediction
	Severity                     Severity
}

// TimelineFrameOf returns the frame that a slice stands for, or nil.
func (t *Trace) TimelineFrameOf(slice SliceID) *TimelineFrame {
	i := sort.Search(t.Timeline.Len(), func(i int) bool { return t.Timeline.At(TimelineID(i)).Slice >= slice })
	if i == t.Timeline.Len() || t.Timeline.At(TimelineID(i)).Slice != slice {
		return nil
	}
	return t.Timeline.At(TimelineID(i))
}

// Jank is a set of reasons for which a frame was late.
type Jank uint32

// SurfaceFlinger's kinds of jank.
const (
	JankNone Jank = 1 << iota
	JankSurfaceFlingerScheduling
	JankPredictionError
	JankDisplayHAL
	JankSurfaceFlingerCPU
	JankSurfaceFlingerGPU
	JankAppDeadline
	JankBufferStuffing
	JankUnknown
	JankSurfaceFlingerStuffing
	JankDropped
	JankNonAnimating
	JankAppResyncedJitter
	JankDisplayNotOn
	JankModeChange
	JankPowerModeChange

	// JankByApp and JankBySurfaceFlinger group the kinds by who is to blame.
	JankByApp            = JankAppDeadline | JankAppResyncedJitter
	JankBySurfaceFlinger = JankSurfaceFlingerScheduling | JankPredictionError | JankDisplayHAL |
		JankSurfaceFlingerCPU | JankSurfaceFlingerGPU
)

// String returns Perfetto's jank_type.
func (j Jank) String() string {
	switch j {
	case 0:
		return "Unspecified"
	case JankNone:
		return "None"
	}
	var reasons []string
	for _, kind := range []struct {
		bit  Jank
		text string
	}{
		{JankSurfaceFlingerScheduling, "SurfaceFlinger Scheduling"},
		{JankPredictionError, "Prediction Error"},
		{JankDisplayHAL, "Display HAL"},
		{JankSurfaceFlingerCPU, "SurfaceFlinger CPU Deadline Missed"},
		{JankSurfaceFlingerGPU, "SurfaceFlinger GPU Deadline Missed"},
		{JankAppDeadline, "App Deadline Missed"},
		{JankAppResyncedJitter, "App Resynced Jitter"},
		{JankBufferStuffing, "Buffer Stuffing"},
		{JankUnknown, "Unknown Jank"},
		{JankSurfaceFlingerStuffing, "SurfaceFlinger Stuffing"},
		{JankDropped, "Dropped Frame"},
		{JankNonAnimating, "Non Animating"},
		{JankDisplayNotOn, "Display not ON"},
		{JankModeChange, "ModeChange in progress"},
		{JankPowerModeChange, "PowerModeChange in progress"},
	} {
		if j&kind.bit != 0 {
			reasons = append(reasons, kind.text)
		}
	}
	return strings.Join(reasons, ", ")
}

// JankTag returns Perfetto's jank_tag, which says whose fault an actual frame's lateness is.
func (f *TimelineFrame) JankTag() string {
	own, others, dropped := JankByApp|JankUnknown, JankBySurfaceFlinger, f.Present == PresentDropped
	if f.IsDisplay {
		own, others, dropped = JankBySurfaceFlinger, 0, f.Jank == JankDropped
	}
	switch {
	case f.Jank == 0:
		return "Unspecified"
	case f.Jank&own != 0:
		return "Self Jank"
	case f.Jank&others != 0:
		return "Other Jank"
	case f.Jank == JankBufferStuffing && !f.IsDisplay:
		return "Buffer Stuffing"
	case f.Jank == JankSurfaceFlingerStuffing:
		return "SurfaceFlinger Stuffing"
	case dropped:
		return "Dropped Frame"
	case f.Jank == JankNonAnimating, f.Jank == JankDisplayNotOn, f.Jank == JankPowerModeChange:
		return "Non-perceivable Jank"
	}
	return "No Jank"
}

// Present says when a frame reached the screen.
type Present uint8

// The values of Present.
const (
	PresentUnspecified Present = iota
	PresentOnTime
	PresentLate
	PresentEarly
	PresentDropped
	PresentUnknown
)

// String returns Perfetto's present_type.
func (p Present) String() string {
	return enumText(p, "Unspecified Present", "On-time Present", "Late Present", "Early Present",
		"Dropped Frame", "Unknown Present")
}

// Prediction says whether SurfaceFlinger still knew a frame's deadline.
type Prediction uint8

// String returns Perfetto's prediction_type.
func (p Prediction) String() string {
	return enumText(p, "Unspecified Prediction", "Valid Prediction", "Expired Prediction", "Unknown Prediction")
}

// Severity says by how much a frame missed its deadline.
type Severity uint8

// String returns Perfetto's jank_severity_type.
func (s Severity) String() string { return enumText(s, "Unknown", "None", "Partial", "Full") }

// enumText names a value; one that is newer than the list gets the first name.
func enumText[E ~uint8](value E, names ...string) string {
	if int(value) >= len(names) {
		return names[0]
	}
	return names[value]
}
