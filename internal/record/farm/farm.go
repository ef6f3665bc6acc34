// Package farm runs captures on many devices and many times, so that no device holds up another.
package farm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

// Job is what the commands that work on devices have in common.
type Job struct {
	Selection fleet.Selection
	Recorder  recorder.Options
	// Output is the path that the user gave. Traces go to Folders, one for each build, or without any to Output.
	Output  string
	Folders []*results.Folder
	// Topics is nil if traces are only to be judged.
	Topics   analysis.Topics
	Analysis analysis.Options
	// SlicesOf picks the slices that a manifest keeps of a report.
	SlicesOf func(*analysis.Report) []results.SliceTotal
	// KeepReports keeps each whole report, rather than only its metrics.
	KeepReports bool
	// Composes says that the first app's composables are to be traced.
	Composes bool
	Strict   bool
	// MaxPulls bounds the transfers through one server.
	MaxPulls int
	// Stopping is done once the user wants the captures stopped and saved.
	Stopping context.Context
	// Watch hears of progress, from many goroutines at once.
	Watch func(Update)
}

// Phase is what a device is doing, or news about it.
type Phase string

// The phases of a capture, in order, and then the news.
const (
	Waiting      Phase = "waiting"
	Installing   Phase = "installing"
	Compiling    Phase = "compiling"
	Preparing    Phase = "preparing"
	WarmingUp    Phase = "warming up"
	CoolingDown  Phase = "cooling down"
	Recording    Phase = "recording"
	Stopping     Phase = "stopping"
	Pulling      Phase = "pulling"
	Analyzing    Phase = "analysing"
	AwaitingDump Phase = "waiting for the system to dump the app's stacks"
	Done         Phase = "done"

	Skipped      Phase = "skipped"
	Warning      Phase = "warning"
	Note         Phase = "note"
	Disconnected Phase = "disconnected"
	Reconnected  Phase = "reconnected"
)

// Update is a change on one device.
type Update struct {
	Target  *fleet.Target
	Build   string
	Run     int
	Phase   Phase
	Message string
	// Done and Total count bytes while Pulling.
	Done, Total int64
	// Outcome is set from Recording on. Only the call that gets the update may read it.
	Outcome *Outcome
}

// sharedState is the state that the devices of one job share.
type sharedState struct {
	*Job
	targets []*fleet.Target
	// wired opens once the devices on USB have claimed their identity, so they win over Wi-Fi.
	wired, start *gate
	pulls        map[*adb.Server]*semaphore.Weighted
	preloads     *preloads

	mu      sync.Mutex
	claimed map[string]*fleet.Target
}

// each runs work for every selected device at once, and gathers the outcomes in the devices' order.
func (j *Job) each(ctx context.Context, work func(*worker)) ([]*Outcome, error) {
	return j.eachWith(ctx, work, (*worker).refuse)
}

// eachWith is each, and runs refused in place of work for a device that cannot be used.
func (j *Job) eachWith(ctx context.Context, work func(*worker), refused func(*worker, error)) ([]*Outcome, error) {
	setup, cancel := j.untilStopping(ctx)
	defer cancel()
	targets, err := j.Selection.Targets(setup)
	if err != nil {
		return nil, interrupted(setup, err)
	}
	c := &sharedState{
		Job: j, targets: targets, start: newGate(targets), claimed: map[string]*fleet.Target{},
		wired: newGate(slices.DeleteFunc(slices.Clone(targets), isWireless)),
		pulls: map[*adb.Server]*semaphore.Weighted{}, preloads: newPreloads(),
	}
	for _, server := range j.Selection.Servers {
		c.pulls[server] = semaphore.NewWeighted(int64(max(1, j.MaxPulls)))
	}
	workers := make([]*worker, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		workers[i] = &worker{sharedState: c, target: target, index: i, ctx: ctx, setup: setup, warned: map[string]bool{}}
		if len(j.Folders) > 0 {
			workers[i].folder = j.Folders[0]
		}
		workers[i].shell = workers[i].newLink()
		group.Go(func() {
			defer workers[i].shell.Close()
			defer c.start.withdraw(target)
			if err := workers[i].admit(); err != nil {
				c.start.withdraw(target)
				refused(workers[i], err)
			} else if workers[i].admitted {
				work(workers[i])
			}
		})
	}
	group.Wait()
	var outcomes []*Outcome
	admitted := false
	for _, w := range workers {
		outcomes, admitted = append(outcomes, w.outcomes...), admitted || w.admitted
	}
	if !admitted && len(outcomes) == 0 {
		return nil, fmt.Errorf("%w that matches --model and --api; see `capture devices`", adb.ErrNoDevice)
	}
	return outcomes, nil
}

// untilStopping returns a context that also ends with the user's first Ctrl-C.
func (j *Job) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(j.Stopping, cancel)
	return ctx, func() { release(); cancel() }
}

var errCancelled = errors.New("stopped before recording began, so there is no trace")

// interrupted names the user's Ctrl-C as the cause of an error during set-up, if it was.
func interrupted(setup context.Context, err error) error {
	if setup.Err() != nil {
		return errCancelled
	}
	return err
}

func isWireless(target *fleet.Target) bool {
	_, _, err := net.SplitHostPort(target.Serial)
	return err == nil || strings.Contains(target.Serial, "._tcp")
}

// admit sets admitted if the device passes the filters, and is not another's second connection. It
// returns an error if the device is not ready.
func (w *worker) admit() error {
	defer w.wired.withdraw(w.target)
	selection := w.Selection
	err := w.target.Err
	if err != nil && w.target.Device != nil && selection.Filters() && selection.All {
		w.tell(Update{Phase: Warning, Message: "skipped, since its model is unknown: " + err.Error()})
		return nil
	}
	var identity probe.Identity
	if err == nil && (len(w.targets) > 1 || selection.Filters()) {
		identity, err = probe.Identify(w.setup, w.shell)
	}
	if err != nil {
		return interrupted(w.setup, err)
	}
	if !selection.Admits(identity.Properties) {
		return nil
	}
	if first := w.claim(identity.Key); first != w.target {
		w.tell(Update{Phase: Skipped, Message: "the same phone as " + first.Name})
		return nil
	}
	w.admitted = true
	return nil
}

// claim returns the target that stands for the phone with this key.
func (w *worker) claim(key string) *fleet.Target {
	if key == "" {
		return w.target
	}
	if isWireless(w.target) {
		w.wired.pass(w.setup, w.target)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claimed[key] == nil {
		w.claimed[key] = w.target
	}
	return w.claimed[key]
}
