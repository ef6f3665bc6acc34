package farm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

// Outcome is what became of one run on one device.
type Outcome struct {
	results.Capture
	Target *fleet.Target `json:"-"`
	// Session is the capture as last seen on the device.
	Session recorder.Info         `json:"-"`
	Report  *analysis.Report      `json:"report,omitempty"`
	Budgets []metric.BudgetResult `json:"-"`
	// NoDiagnosis keeps the entry's trees, which are for the manifest, out of a command's JSON.
	NoDiagnosis struct{} `json:"diagnosis,omitzero"`

	// inherited are the errors of the job that made the capture. They go in the manifest, but are not
	// the fault of the command that collects it.
	inherited []results.Error
	// appDied says that the trace has the end of one of the app's processes.
	appDied bool
}

// worker carries out a job on one device.
type worker struct {
	*sharedState
	target *fleet.Target
	index  int
	// shell is for all but the capture itself.
	shell *link.Link
	// folder is the current run's, or nil.
	folder *results.Folder
	// ctx ends when the user abandons the job, and setup already when they stop it.
	ctx, setup context.Context
	admitted   bool
	outcomes   []*Outcome
	// current is the run in progress.
	current *Outcome
	warned  map[string]bool
	// takenDumps is a dropbox.Search's Taken.
	takenDumps map[[sha256.Size]byte]bool
	// yieldPull frees the worker's place among its server's transfers, if it has one.
	yieldPull func()
}

func (w *worker) begin(run int) {
	host, _ := os.Hostname()
	w.current = &Outcome{Target: w.target, Capture: results.Capture{
		Run: run, Host: host, ToolVersion: version.String(), NotMeasured: map[string]string{}, Device: Listed(w.target),
	}}
	if w.folder != nil {
		w.current.Job = w.folder.Job.ID
	}
}

// Listed is what the server's list says of a device.
func Listed(target *fleet.Target) results.Device {
	device := results.Device{Server: target.Server.String(), Serial: target.Serial}
	if target.Device != nil {
		device.Model = strings.ReplaceAll(target.Device.Model, "_", " ")
	}
	return device
}

// refuse gives the device one outcome, which is an error.
func (w *worker) refuse(err error) {
	w.begin(1)
	w.fail(err)
	w.finish()
}

// describe fills in what a session knows.
func (w *worker) describe(session *recorder.Session) {
	o, info := w.current, session.Info()
	o.Session, o.ID, o.Config, o.StartedAt = info, info.ID, results.ConfigText(info.Config), info.StartedAt
	o.Device.Model, o.Device.APILevel, o.Device.Fingerprint = info.Model, info.APILevel, info.Fingerprint
	o.Device.Emulator, o.Device.Simulated = info.Emulator, probe.IsSimulated(info.Fingerprint)
}

func (w *worker) fail(err error) {
	problem := Describe(err)
	if errors.Is(err, recorder.ErrLeftOnDevice) {
		problem.Recovery = w.recoveryCommand()
		if w.ctx.Err() != nil {
			problem.ID, problem.Message = Abandoned, "abandoned; "+recorder.ErrLeftOnDevice.Error()
		}
	}
	w.current.Errors = append(w.current.Errors, problem)
}

// finish publishes the current run.
func (w *worker) finish() {
	o := w.current
	o.ExitCodes = exitCodes(&o.Capture)
	if w.folder != nil {
		w.publish(w.folder, w.entry())
	}
	w.outcomes = append(w.outcomes, o)
	w.tell(Update{Phase: Done, Outcome: o})
}

// entry is the current run as a manifest has it.
func (w *worker) entry() results.Capture {
	entry := w.current.Capture
	entry.Errors = slices.Concat(w.current.inherited, entry.Errors)
	entry.ExitCodes = exitCodes(&entry)
	return entry
}

func (w *worker) publish(folder *results.Folder, entries ...results.Capture) {
	if err := folder.Add(entries...); err != nil {
		// The entries stay queued, and the job's last rewrite reports a failure that lasts.
		w.warn(err.Error())
	}
}

func (w *worker) tell(update Update) {
	update.Target = w.target
	if w.current != nil {
		update.Build, update.Run = w.current.Build, w.current.Run
	}
	w.Watch(update)
}

// warn notes a warning for the run, and shows it unless an earlier run did.
func (w *worker) warn(message string) {
	if w.current != nil && !slices.Contains(w.current.Warnings, message) {
		w.current.Warnings = append(w.current.Warnings, message)
	}
	if !w.warned[message] {
		w.warned[message] = true
		w.tell(Update{Phase: Warning, Message: message})
	}
}

// note tells of what is no fault, and keeps it with the run.
func (w *worker) note(message string) {
	w.current.Notes = append(w.current.Notes, message)
	w.tell(Update{Phase: Note, Message: message})
}

func (w *worker) recorderOptions() recorder.Options {
	options := w.Recorder
	options.Progress = func(event recorder.Event) {
		switch event.Kind {
		case recorder.EventWarning:
			w.warn(event.Message)
		case recorder.EventNote:
			w.note(event.Message)
		case recorder.EventDisconnected:
			if w.yieldPull != nil {
				w.yieldPull()
			}
			w.tell(Update{Phase: Disconnected, Message: event.Message})
		case recorder.EventReconnected:
			w.tell(Update{Phase: Reconnected})
		case recorder.EventPulling:
			w.tell(Update{Phase: Pulling, Done: event.Done, Total: event.Total})
		}
	}
	return options
}

func (w *worker) newLink() *link.Link {
	return &link.Link{Device: w.target.Device, MaxOutage: min(link.BriefWait, cmp.Or(w.Recorder.ReconnectTimeout, link.BriefWait))}
}
