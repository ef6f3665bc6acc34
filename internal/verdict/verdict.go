// Package verdict judges whether a trace is whole and holds what was asked for.
package verdict

// Request is what was asked of a capture, and what is known about it beyond the trace.
type Request struct {
	// Apps are the packages or process names that must appear. If there are none, those in the
	// trace's config are looked for, and one of them is enough.
	Apps []string
	// Sources are the data sources sent to the device. If nil, they come from the trace's config.
	Sources []string
	// Unoffered are those among them that no producer had registered before the start.
	Unoffered []string
	// FinalFlushFailed says that a source missed the last flush, which a streamed trace cannot show.
	FinalFlushFailed bool
	// LeftOut are the sources that were asked for but that the device lacks.
	LeftOut []LeftOut
	// DeviceLog has perfetto's lines from the device's log, to be quoted when data is missing.
	DeviceLog string
	// Interrupted says why the capture ended early, such as "the device rebooted".
	Interrupted string
	// AtraceOnlyIfDebuggable says that the device lets only debuggable apps write atrace slices.
	AtraceOnlyIfDebuggable bool
}

// LeftOut is a data source that was not sent to the device.
type LeftOut struct{ Source, Reason string }

// Status is the verdict in a word.
type Status string

// The statuses, from best to worst.
const (
	Good       Status = "good"
	Incomplete Status = "incomplete" // something is missing or was lost
	Bad        Status = "bad"        // none of the data asked for, or no sign of a named app
)

// Verdict is the judgement on one trace.
type Verdict struct {
	Status  Status   `json:"status"`
	Sources []Source `json:"sources,omitempty"`
	Apps    []App    `json:"apps,omitempty"`
	// Problems has every loss and absence, worst first.
	Problems []Problem `json:"problems,omitempty"`
	// Caveats limit a good verdict: what could not be checked, and what is absent without harm.
	Caveats []string `json:"caveats,omitempty"`
	// Notes are harmless, and are best shown only on request.
	Notes []string `json:"notes,omitempty"`
	// Whole is the time that the losses left untouched. It is absent if nothing was lost, or if the
	// trace does not show when.
	Whole *Span `json:"whole,omitempty"`
	// Gaps are the times within the trace for which it has no kernel events or slices.
	Gaps []Span `json:"gaps,omitempty"`
	// DeviceLog has the lines of the device's log that may explain missing data.
	DeviceLog []string `json:"device_log,omitempty"`
}

// Span is a span of time on the trace's clock.
type Span struct {
	StartNS int64 `json:"start_ns"`
	EndNS   int64 `json:"end_ns"`
}

// SourceState says what became of a data source.
type SourceState string

// The states of a data source.
const (
	Recorded    SourceState = "recorded"
	Silent      SourceState = "silent"      // it wrote nothing, as it may when nothing happens
	Missing     SourceState = "missing"     // it wrote nothing, and should have
	Unsupported SourceState = "unsupported" // the device lacks it
	Unchecked   SourceState = "unchecked"   // its packets are of a kind that is not read
)

// Source is a data source that was asked for.
type Source struct {
	Name    string      `json:"name"`
	State   SourceState `json:"state"`
	Records int64       `json:"records,omitempty"`
	Reason  string      `json:"reason,omitempty"`
}

// App is an app that was asked for.
type App struct {
	Name string `json:"name"`
	// Found reports that the trace has a process of the app, or its launch.
	Found bool    `json:"found"`
	PIDs  []int32 `json:"pids,omitempty"`
	// Recorded names what there is of it: scheduling, slices, frames, samples, allocations, heap_dump.
	Recorded []string `json:"recorded,omitempty"`
}

// Problem is one loss or absence.
type Problem struct {
	// ID is stable, for scripts.
	ID      string `json:"id"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Fails reports whether the verdict calls for a failing exit code.
func (v Verdict) Fails(strict bool) bool {
	return v.Status == Bad || strict && v.Status == Incomplete
}

// Assurance is what can be said for a good trace, as a clause. Its Caveats should follow.
func Assurance(v Verdict) string {
	if len(v.Caveats) > 0 {
		return "no loss was found, within these limits."
	}
	return "it holds what was asked for, and nothing was lost."
}
