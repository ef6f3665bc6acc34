// Package results reads and writes result folders: traces, and the manifest that describes them.
package results

import (
	"slices"
	"time"

	"github.com/capture/capture/internal/device/launch"
	"github.com/capture/capture/internal/device/probe"
	"github.com/capture/capture/verdict"
)

// ManifestName is the manifest's file name in a result folder.
const ManifestName = "manifest.json"

// SchemaVersion is the version of the manifest's format.
const SchemaVersion = 1

// Manifest describes the captures of one result folder.
type Manifest struct {
	SchemaVersion int       `json:"schema_version"`
	Captures      []Capture `json:"captures"`
	// ExitCodes are those of the command that wrote last, the winning one first. They are absent
	// while it runs, and if it crashed.
	ExitCodes []int `json:"exit_codes,omitzero"`
}

// Capture is one run on one device: a trace, an error, or both.
type Capture struct {
	// ID names the capture on its device.
	ID string `json:"id,omitempty"`
	// Run counts from 1. Warm-up runs are not recorded.
	Run         int         `json:"run"`
	Host        string      `json:"host,omitempty"`
	ToolVersion string      `json:"tool_version,omitempty"`
	Device      Device      `json:"device"`
	Apps        []probe.App `json:"apps,omitempty"`
	// Config is the text proto that was sent, after fitting to the device.
	Config    string    `json:"config,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	SavedAt   time.Time `json:"saved_at,omitzero"`
	// Conditions is the device's state just before the capture.
	Conditions *probe.Conditions `json:"conditions,omitempty"`
	Launch     *Launch           `json:"launch,omitempty"`
	// CommandExitCode is the wrapped command's, if it ran to its end.
	CommandExitCode *int   `json:"command_exit_code,omitempty"`
	Trace           *Trace `json:"trace,omitempty"`
	// Snapshots are the further traces that triggers wrote.
	Snapshots []Trace `json:"snapshots,omitempty"`
	// Window is the part of the trace that Metrics cover, as it was asked for.
	Window  Window             `json:"window,omitzero"`
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// NotMeasured gives the reason for each key that is absent.
	NotMeasured map[string]string `json:"not_measured,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	// Errors has what went wrong, in order. With a trace, they are the checks that it failed.
	Errors []Error `json:"errors,omitempty"`
	// ExitCodes lists every exit code that this capture alone would give, the winning one first.
	ExitCodes []int `json:"exit_codes"`
}

// Measures reports whether the capture may stand as a measurement of what was asked for.
func (c *Capture) Measures() bool {
	return c.Trace != nil && !c.Trace.Verdict.Fails(false) &&
		(c.Launch == nil || c.Launch.Observed == c.Launch.Requested) &&
		!slices.ContainsFunc(c.Errors, func(e Error) bool { return e.ID == CommandFailed })
}

// Device identifies a device: a serial is unique only on its server.
type Device struct {
	Server      string `json:"server"`
	Serial      string `json:"serial,omitempty"`
	Model       string `json:"model,omitempty"`
	APILevel    int    `json:"api_level,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Emulator    bool   `json:"emulator,omitempty"`
	Simulated   bool   `json:"simulated,omitempty"`
}

// Window has the values of --from, --to and --during. The zero value is the whole trace.
type Window struct {
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	During string `json:"during,omitempty"`
}

// Launch is an app launch that the capture made.
type Launch struct {
	Activity  string      `json:"activity,omitempty"`
	Requested launch.Type `json:"requested"`
	// Observed is the type that the trace shows.
	Observed launch.Type `json:"observed,omitempty"`
}

// Trace is a saved trace.
type Trace struct {
	// Path is relative to the manifest in the file, and usable as it is in memory.
	Path    string          `json:"path"`
	Bytes   int64           `json:"bytes"`
	SHA256  string          `json:"sha256"`
	Verdict verdict.Verdict `json:"verdict"`
}

// ErrorID names a kind of failure. Scripts may depend on it.
type ErrorID string

// CommandFailed says that the wrapped command failed, or was cut short.
const CommandFailed ErrorID = "command_failed"

// Error is a failure, for a script to act on.
type Error struct {
	ID        ErrorID `json:"id"`
	Message   string  `json:"message"`
	Retryable bool    `json:"retryable"`
	// Recovery is the command that collects the trace, if it is still on the device.
	Recovery string `json:"recovery,omitempty"`
}
