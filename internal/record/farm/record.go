package farm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/lease"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
)

// Plan says what to record on each device, and what to do meanwhile.
type Plan struct {
	Config *config.Config
	// Request is what the user asked for to get Config.
	Request string
	// Runs are for each build. Warmups are not recorded, and follow each install. They launch the app or,
	// without Launch, run Command.
	Runs, Warmups int
	Cooldown      time.Duration
	// CoolTo, unless nil, is the thermal status to wait for before each run, for at most CoolLimit.
	CoolTo    *probe.ThermalStatus
	CoolLimit time.Duration
	// Launch is empty, or how to start the config's first app.
	Launch   launch.Type
	Activity string
	Swipes   int
	// Before runs unrecorded before each run, and Command during it.
	Before, Command *Command
	// Builds has at least one, which may have no files. With several, the job has a folder for each.
	Builds    []*install.Build
	Compile   install.Mode
	Uninstall bool
	Labels    results.Labels
	// Resume makes only the runs that the folders lack.
	Resume bool
	// Wait is how long another job may keep a device.
	Wait time.Duration
}

// Installs reports whether the plan changes the app.
func (p *Plan) Installs() bool { return p.Builds[0].HasFiles() || p.Compile != "" }

// drives reports whether the plan acts on the app, so that it cannot share a device.
func (p *Plan) drives() bool { return p.Launch != "" || p.Swipes > 0 || p.Installs() }

// awaits reports whether an event ends each run.
func (p *Plan) awaits() bool {
	awaited, _ := p.Config.Until()
	return len(awaited) > 0
}

// Note gives the plan as the folder of one of its builds keeps it.
func (p *Plan) Note(build int) *results.Plan {
	return &results.Plan{
		Runs: p.Runs, Build: p.Builds[build].Name, Labels: p.Labels, Launch: p.Launch, Compile: string(p.Compile), Scroll: p.Swipes,
		APKs: p.Builds[build].Digests(), Apps: p.Config.Apps(), Config: p.Request, Activity: p.Activity,
		Command: p.Command.note(), Before: p.Before.note(),
	}
}

// Record makes the plan's runs on every device. The first runs start together; after that each
// device goes at its own pace. Cancelling ctx abandons the captures on their devices.
func (j *Job) Record(ctx context.Context, plan *Plan) ([]*Outcome, error) {
	outcomes, err := j.eachWith(ctx,
		func(w *worker) { newSeries(w, plan).record(nil) },
		func(w *worker, refusal error) { newSeries(w, plan).record(refusal) })
	if plan.Resume && err == nil {
		err = j.takeOver(outcomes)
	}
	return outcomes, err
}

// series is the runs of one device.
type series struct {
	*worker
	plan *Plan
	// These four are nil unless the plan needs them.
	launcher    *launch.Launcher
	installer   *install.Installer
	composition *launch.Composition
	lease       *lease.Lease
	// readied is the build that the device has, warmed up. It is nil before the first run.
	readied *install.Build
	// installed is the build that the device was found to have, if the plan brings none.
	installed *probe.App
}

func newSeries(w *worker, plan *Plan) *series {
	s := &series{worker: w, plan: plan}
	s.composition = w.newComposition(plan.Config)
	if plan.Launch != "" || plan.Installs() {
		name, _ := probe.PackageOf(plan.Config.Apps()[0])
		if plan.Launch != "" {
			s.launcher = &launch.Launcher{Shell: s.shell, Package: name, Type: plan.Launch, Activity: plan.Activity}
		}
		if plan.Installs() {
			s.installer = &install.Installer{Shell: s.shell, Package: name, Uninstall: plan.Uninstall}
		}
	}
	return s
}

// record gives every turn an outcome. refusal, unless nil, is why the device can make none.
func (s *series) record(refusal error) {
	if s.target.Serial == "" && refusal != nil { // a server's devices are not known
		s.refuse(refusal)
		return
	}
	if s.plan.Resume && refusal == nil {
		refusal = s.checkSameJob()
	}
	if errors.Is(refusal, ErrAnotherJob) {
		s.folder = nil // whose runs this failure says nothing about
		s.refuse(refusal)
		return
	}
	s.enrol()
	turns := turnsOf(len(s.plan.Builds), s.plan.Runs, s.index)
	if s.plan.Resume {
		turns = s.lacking(turns, refusal == nil)
	}
	if len(turns) == 0 {
		return
	}
	if refusal == nil {
		refusal = s.takeLease()
	}
	if refusal != nil {
		s.beginTurn(turns[0])
		s.fail(refusal)
		s.finish()
		s.forgo(turns[1:], "the device could not be used")
		return
	}
	defer s.leave()
	for i, t := range turns {
		switch isMade, goesOn := s.run(t, i == 0); {
		case s.setup.Err() != nil && s.plan.awaits(): // the runs are at most so many, and Ctrl-C is how a wait ends
			return
		case !isMade:
			s.forgo(turns[i:], jobCancelled)
			return
		case s.setup.Err() != nil:
			s.forgo(turns[i+1:], jobCancelled)
			return
		case !goesOn:
			s.forgo(turns[i+1:], "an earlier run on this device failed")
			return
		}
	}
}

const jobCancelled = "the job was cancelled"

func (s *series) beginTurn(t turn) {
	if len(s.Folders) > 0 {
		s.folder = s.Folders[t.build]
	}
	s.begin(t.run)
	s.current.Build, s.current.Labels = s.plan.Builds[t.build].Name, s.plan.Labels
}

// run makes one run. It reports whether that got an outcome, and whether another is worth trying.
func (s *series) run(t turn, isFirst bool) (isMade, goesOn bool) {
	s.beginTurn(t)
	session, err := s.prepare(s.plan.Builds[t.build])
	if err == nil {
		defer session.Close()
		err = s.startTogether(session)
	}
	if errors.Is(err, errCancelled) && !isFirst {
		return false, false
	}
	defer s.finish()
	if err != nil {
		s.fail(err)
		return true, errors.Is(err, errBefore)
	}
	if s.plan.awaits() {
		s.warnIfTied(session)
	}
	s.exercise(session)
	if s.dumpsTwice() && s.setup.Err() == nil {
		s.collectWithSecondDump(session)
	} else {
		s.collect(session)
	}
	if err := s.checkLease(); errors.Is(err, lease.ErrLost) {
		s.fail(err)
		return true, false
	}
	return true, true
}

func (s *series) enrol() {
	for _, folder := range s.Folders {
		if err := folder.Enrol(Listed(s.target)); err != nil {
			s.warn(err.Error())
		}
	}
}

// forgo notes that turns were never made.
func (s *series) forgo(turns []turn, why string) {
	for build, folder := range s.Folders {
		var entries []results.Capture
		for _, t := range turns {
			if t.build == build {
				entries = append(entries, folder.Job.NeverMade(s.current.Device, t.run, why))
				s.outcomes = append(s.outcomes, &Outcome{Capture: entries[len(entries)-1], Target: s.target})
			}
		}
		if len(entries) > 0 {
			s.publish(folder, entries...)
		}
	}
}

func (s *series) takeLease() (err error) {
	if !s.plan.drives() && s.plan.Wait == 0 {
		return nil
	}
	host, _ := os.Hostname()
	s.lease, err = lease.Take(s.setup, s.newLink(), lease.Options{
		Holder: fmt.Sprintf("process %d on %s, since %s, recording to %s", os.Getpid(), host, time.Now().Format(time.RFC3339), s.Output),
		Wait:   s.plan.Wait,
		Waiting: func(holder string) {
			s.start.withdraw(s.target)
			s.tell(Update{Phase: Waiting, Message: holder})
		},
	})
	if err != nil {
		return interrupted(s.setup, err)
	}
	return nil
}

func (s *series) checkLease() error {
	if s.lease == nil {
		return nil
	}
	return s.lease.Check(s.ctx)
}

// leave undoes what the series changed, unless the device is another job's by now.
func (s *series) leave() {
	if s.composition != nil {
		if err := s.composition.Disable(s.ctx); err != nil {
			s.warn("cannot switch composition tracing off: " + err.Error())
		}
	}
	if s.installer != nil {
		err := s.checkLease()
		if err == nil {
			err = s.installer.Restore(s.ctx)
		}
		if err != nil && !errors.Is(err, lease.ErrLost) {
			s.warn("cannot restore the device: " + err.Error())
		}
	}
	if s.lease != nil {
		s.lease.Release()
	}
}
