package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/datasource"
	"github.com/capture/capture/internal/device/launch"
	"github.com/capture/capture/internal/device/link"
	"github.com/capture/capture/internal/device/probe"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/recorder"
)

// Plan says what to record on each device, and what to do meanwhile.
type Plan struct {
	Config *config.Config
	// Warmups are not recorded. They launch the app or, without Launch, run Command.
	Runs, Warmups int
	Cooldown      time.Duration
	// Launch is empty, or how to start the config's first app.
	Launch   launch.Type
	Activity string
	Command  *Command
}

// Record makes the plan's runs on every device. The first runs start together; after that each
// device goes at its own pace. Cancelling ctx abandons the captures on their devices.
func (j *Job) Record(ctx context.Context, plan Plan) ([]*Outcome, error) {
	return j.each(ctx, func(w *worker) {
		s := &series{worker: w, plan: plan, shell: w.newLink()}
		defer s.shell.Close()
		if plan.Launch != "" {
			name, _ := probe.PackageOf(plan.Config.Apps()[0])
			s.launcher = &launch.Launcher{Shell: s.shell, Package: name, Type: plan.Launch, Activity: plan.Activity}
		}
		for i := range plan.Runs {
			if !s.run(i + 1) {
				return
			}
		}
	})
}

// series is the runs of one device.
type series struct {
	*worker
	plan     Plan
	shell    *link.Link
	launcher *launch.Launcher
}

// run makes one run, and reports whether another is worth trying.
func (s *series) run(number int) bool {
	s.begin(number)
	session, err := s.prepare()
	if err == nil {
		defer session.Close()
		err = s.startTogether(session)
	}
	if errors.Is(err, errCancelled) && number > 1 {
		return false
	}
	defer s.finish()
	if err != nil {
		s.fail(err)
		if left := s.plan.Runs - number; left > 0 && s.setup.Err() == nil {
			s.warn(fmt.Sprintf("%d later runs on this device were not made", left))
		}
		return false
	}
	s.exercise(session)
	s.collect(session)
	return s.setup.Err() == nil
}

// prepare readies the capture before the app, since readying a capture may restart the app.
func (s *series) prepare() (*recorder.Session, error) {
	if err := s.rest(); err != nil {
		return nil, interrupted(s.setup, err)
	}
	s.tell(Update{Phase: Preparing})
	options := s.recorderOptions()
	options.HeapDumpDelay = s.plan.heapDumpDelay()
	session, err := s.prepareSession(s.plan.Config, options)
	if err != nil {
		return nil, err
	}
	if err = s.prepareApp(); err == nil {
		err = s.readConditions()
	}
	if err != nil {
		s.discardUnused(session)
		session.Close()
		return nil, interrupted(s.setup, err)
	}
	return session, nil
}

// heapDumpDelay is how long a cold launch is given before the app's heap is dumped, or 0 if there is no such dump.
func (p Plan) heapDumpDelay() time.Duration {
	const enoughToLaunch = 5 * time.Second
	if p.Launch != launch.Cold || !slices.Contains(p.Config.DataSources(), datasource.HeapDump) {
		return 0
	}
	return min(enoughToLaunch, cmp.Or(p.Config.Duration()*2/3, enoughToLaunch))
}

// measures reports whether the user is after numbers, which a device's state can spoil.
func (s *series) measures() bool { return s.launcher != nil || s.plan.Runs > 1 }

// rest warms the device up before the first run, and lets it cool down after any work.
func (s *series) rest() error {
	if s.current.Run == 1 {
		if err := s.warmUp(); err != nil {
			return err
		}
	}
	if s.plan.Cooldown == 0 || s.current.Run == 1 && s.plan.Warmups == 0 {
		return nil
	}
	s.tell(Update{Phase: CoolingDown})
	return link.Sleep(s.setup, s.plan.Cooldown)
}

func (s *series) prepareApp() error {
	const firstLevelToDumpLater = 33
	if s.launcher == nil {
		return nil
	}
	if err := s.launcher.Prepare(s.setup); err != nil {
		return err
	}
	info := s.current.Session
	if s.plan.heapDumpDelay() > 0 && slices.Contains(info.Sources, datasource.HeapDump) && info.APILevel < firstLevelToDumpLater {
		const why = "before Android 13 a heap dump finds only an app that is running, so the launch came before the trace"
		s.warn(why)
		s.current.NotMeasured["launch"] = why
		return s.launcher.Start(s.setup)
	}
	s.current.Launch = &results.Launch{Activity: s.launcher.Activity, Requested: s.plan.Launch}
	return nil
}

func (s *series) readConditions() error {
	if s.Folder == nil && !s.measures() {
		s.current.NotMeasured["conditions"] = "they are read only for a result folder, --launch or --runs"
		return nil
	}
	state, err := s.readState(s.setup, s.shell, s.plan.Config.Apps())
	if !s.measures() {
		return err
	}
	for _, spoiler := range state.Spoilers() {
		s.warn(spoiler)
	}
	if s.current.Device.Emulator {
		s.warn("this is an emulator, whose timings say little about a phone's")
	}
	return err
}

// warmUpCommand gives the command as long as a recorded run would.
func (s *series) warmUpCommand() {
	limit := cmp.Or(s.plan.Config.Duration(), s.Recorder.MaxDuration, recorder.DefaultMaxDuration)
	ctx, cancel := context.WithTimeout(s.setup, limit)
	defer cancel()
	switch code, ended := s.plan.Command.run(ctx, s.target.Device, 0); {
	case ended && code != 0:
		s.warn(fmt.Sprintf("the command exited with %d in a warm-up run", code))
	case !ended && s.setup.Err() == nil:
		s.warn(fmt.Sprintf("the command was stopped after %v in a warm-up run, as it would be in a recorded one", limit))
	}
}

func (s *series) warmUp() error {
	for range s.plan.Warmups {
		s.tell(Update{Phase: WarmingUp})
		if s.launcher == nil {
			s.warmUpCommand()
			continue
		}
		if err := s.launcher.Prepare(s.setup); err != nil {
			return err
		}
		if err := s.launcher.Start(s.setup); err != nil {
			return err
		}
	}
	return nil
}
