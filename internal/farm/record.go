package farm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/launch"
	"github.com/capture/capture/internal/link"
	"github.com/capture/capture/internal/probe"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/recorder"
)

// firstFrameMargin is recorded after am reports the launch, which can be before the first frame.
const firstFrameMargin = 1500 * time.Millisecond

// Plan says what to record on each device, and what to do meanwhile.
type Plan struct {
	Config *config.Config
	// Warmups are not recorded. They launch the app or, without Launch, run Command.
	Runs, Warmups int
	Cooldown      time.Duration
	// Launch is empty, or how to start the config's first app.
	Launch   results.LaunchType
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

func (s *series) prepare() (*recorder.Session, error) {
	if err := s.prepareDevice(); err != nil {
		return nil, interrupted(s.setup, err)
	}
	session, err := s.prepareSession(s.plan.Config)
	if err == nil && s.measures() && s.current.Device.Emulator {
		s.warn("this is an emulator, whose timings say little about a phone's")
	}
	return session, err
}

// measures reports whether the user is after numbers, which a device's state can spoil.
func (s *series) measures() bool { return s.launcher != nil || s.plan.Runs > 1 }

func (s *series) prepareDevice() error {
	if s.current.Run == 1 {
		if err := s.warmUp(); err != nil {
			return err
		}
	}
	if s.plan.Cooldown > 0 && (s.current.Run > 1 || s.plan.Warmups > 0) {
		s.tell(Update{Phase: CoolingDown})
		if err := link.Sleep(s.setup, s.plan.Cooldown); err != nil {
			return err
		}
	}
	s.tell(Update{Phase: Preparing})
	if s.launcher != nil {
		if err := s.launcher.Prepare(s.setup); err != nil {
			return err
		}
		s.current.Launch = &results.Launch{Activity: s.launcher.Activity, Requested: s.plan.Launch}
	}
	if s.Folder == nil && !s.measures() {
		s.current.NotMeasured["conditions"] = "they are read only for a result folder, --launch or --runs"
		return nil
	}
	state, err := s.readState(s.setup, s.shell, s.plan.Config.Apps())
	if s.measures() {
		for _, spoiler := range state.Spoilers() {
			s.warn(spoiler)
		}
	}
	return err
}

func (s *series) warmUp() error {
	for range s.plan.Warmups {
		s.tell(Update{Phase: WarmingUp})
		if s.launcher == nil {
			if code, ended := s.plan.Command.run(s.setup, s.target.Device, 0); ended && code != 0 {
				s.warn(fmt.Sprintf("the command exited with %d in a warm-up run", code))
			}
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

// exercise does what is to be traced, and returns when the capture should stop.
func (s *series) exercise(session *recorder.Session) {
	tracing, stop := context.WithCancel(s.setup)
	defer stop()
	// The launch and the command get only what is theirs, while this goroutine has the session.
	var launchErr error
	var exitCode *int
	run, finished := s.current.Run, make(chan struct{})
	go func() {
		defer close(finished)
		if s.launcher != nil {
			if launchErr = s.launcher.Start(tracing); launchErr != nil {
				stop()
				return
			}
		}
		if s.plan.Command != nil {
			if code, ended := s.plan.Command.run(tracing, s.target.Device, run); ended {
				exitCode = &code
			}
			stop()
		} else if s.launcher != nil && s.plan.Config.Duration() == 0 {
			_ = link.Sleep(tracing, firstFrameMargin)
			stop()
		}
	}()
	session.Wait(tracing)
	stop()
	onTime := s.endedAsPlanned()
	s.tell(Update{Phase: Stopping})
	<-finished
	if launchErr != nil && !errors.Is(launchErr, context.Canceled) {
		s.current.Errors = append(s.current.Errors, results.Error{ID: WrongLaunch, Message: launchErr.Error(), Retryable: true})
		return
	}
	s.judgeCommand(exitCode, onTime)
}

// endedAsPlanned reports whether it was the user's time or trigger that has just ended the capture.
func (s *series) endedAsPlanned() bool {
	const slack = 2 * time.Second
	duration := s.plan.Config.Duration()
	return s.plan.Config.HasTriggers() || duration > 0 && time.Since(s.current.StartedAt) >= duration-slack
}

func (s *series) judgeCommand(exitCode *int, onTime bool) {
	const stopped = "the capture ended before the command did, so the command was stopped"
	s.current.CommandExitCode = exitCode
	switch {
	case s.plan.Command == nil, exitCode == nil && s.setup.Err() != nil:
	case exitCode == nil && onTime:
		s.warn(stopped)
	case exitCode == nil:
		s.current.Errors = append(s.current.Errors, results.Error{ID: results.CommandFailed, Message: stopped, Retryable: true})
	case exitCode != nil && *exitCode != 0:
		s.current.Errors = append(s.current.Errors, results.Error{
			ID: results.CommandFailed, Retryable: true, Message: fmt.Sprintf("the command %s exited with %d", s.plan.Command.Args[0], *exitCode),
		})
	}
}
