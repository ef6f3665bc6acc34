package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

var (
	errBefore = errors.New("the command of --before failed, so the run was not recorded")
	errTooHot = errors.New("the device did not cool down")
)

// prepare readies the capture before the app, since readying a capture may restart the app.
func (s *series) prepare(build *install.Build) (*recorder.Session, error) {
	if err := s.prepareDevice(build); err != nil {
		return nil, interrupted(s.setup, err)
	}
	s.tell(Update{Phase: Preparing})
	options := s.recorderOptions()
	options.HeapDumpDelay = s.plan.heapDumpDelay()
	if s.folder != nil {
		options.ID = s.folder.Job.SessionID(s.current.Run)
	}
	session, err := s.prepareSession(s.plan.Config, options)
	if err != nil {
		return nil, err
	}
	if err = s.prepareApp(); err == nil && s.plan.Launch != launch.Cold {
		err = s.enableComposition(s.composition, false)
	}
	if err == nil {
		err = s.readConditions()
	}
	if err != nil {
		s.discardUnused(session)
		session.Close()
		return nil, interrupted(s.setup, err)
	}
	return session, nil
}

// prepareDevice does all that comes before a run and is not recorded.
func (s *series) prepareDevice(build *install.Build) error {
	hasWorked := s.readied != nil
	if hasWorked {
		if err := s.checkLease(); err != nil {
			return err
		}
	}
	isFresh, err := s.putOn(build)
	if err == nil && isFresh {
		s.readied, err = build, s.warmUp()
	}
	if err == nil && s.plan.Cooldown > 0 && (hasWorked || s.plan.Warmups > 0 || s.plan.Installs()) {
		s.tell(Update{Phase: CoolingDown})
		err = link.Sleep(s.setup, s.plan.Cooldown)
	}
	if err == nil {
		err = s.awaitCool()
	}
	if err == nil {
		err = s.runBefore()
	}
	mayBeReplaced := s.installed == nil || s.plan.Before != nil || s.plan.Command != nil
	if err == nil && s.folder != nil && s.measures() && mayBeReplaced {
		err = s.readBuild()
	}
	return err
}

// putOn installs and compiles a build unless the device has it so. It reports whether that needs a warm-up.
func (s *series) putOn(build *install.Build) (isFresh bool, err error) {
	isFresh = build != s.readied
	if isFresh && build.HasFiles() {
		s.tell(Update{Phase: Installing})
		if err := s.installer.Install(s.setup, build); err != nil {
			return false, err
		}
	}
	// An idle phone on a charger compiles its apps anew when it likes.
	if s.plan.Compile == "" || !isFresh && s.installer.IsCompiled(s.setup, s.plan.Compile) {
		return isFresh, nil
	}
	s.tell(Update{Phase: Compiling})
	warnings, err := s.installer.Compile(s.setup, s.plan.Compile)
	for _, warning := range warnings {
		s.warn(warning)
	}
	return true, err
}

func (s *series) awaitCool() error {
	if s.plan.CoolTo == nil {
		return nil
	}
	for began := time.Now(); ; {
		status, isKnown, err := probe.AskThermalStatus(s.setup, s.shell)
		switch {
		case err != nil:
			return err
		case !isKnown:
			s.warn("--cool-to has no effect, since the device has no thermal status, as before Android 10; --cooldown waits for a fixed time")
			return nil
		case status <= *s.plan.CoolTo:
			return nil
		case time.Since(began) >= s.plan.CoolLimit:
			return fmt.Errorf("%w: its thermal status is still %v after %v; --cool-limit waits for longer", errTooHot, status, s.plan.CoolLimit)
		}
		s.tell(Update{Phase: CoolingDown})
		if err := link.Sleep(s.setup, min(5*time.Second, s.plan.CoolLimit/20)); err != nil {
			return err
		}
	}
}

func (s *series) runBefore() error {
	if s.plan.Before == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.setup, s.maxDuration())
	defer cancel()
	switch code, ended := s.plan.Before.run(ctx, s.target.Device, s.current.Build, s.current.Run); {
	case !ended:
		return fmt.Errorf("%w: it had not ended after %v (--max-time)", errBefore, s.maxDuration())
	case code != 0:
		return fmt.Errorf("%w: it exited with %d", errBefore, code)
	}
	return nil
}

func (s *series) maxDuration() time.Duration {
	return cmp.Or(s.Recorder.MaxDuration, recorder.DefaultMaxDuration)
}

// dropShaders comes only with --compile, so that a plain --launch goes on measuring what it has.
func (s *series) dropShaders() error {
	if s.plan.Compile == "" || s.plan.Launch != launch.Cold {
		return nil
	}
	isDropped, err := s.installer.DropShaders(s.setup)
	if err == nil && !isDropped {
		s.warn("the shader cache stays between runs, since the app lacks androidx.profileinstaller 1.3 or later")
	}
	return err
}

// heapDumpDelay is how long a cold launch is given before the app's heap is dumped, or 0 if there is no such dump.
func (p *Plan) heapDumpDelay() time.Duration {
	const enoughToLaunch = 5 * time.Second
	if p.Launch != launch.Cold || !slices.Contains(p.Config.DataSources(), datasource.HeapDump) {
		return 0
	}
	return min(enoughToLaunch, cmp.Or(p.Config.Duration()*2/3, enoughToLaunch))
}

// measures reports whether the user is after numbers, which a device's state can spoil.
func (s *series) measures() bool { return s.plan.drives() || s.plan.Runs > 1 }

func (s *series) prepareApp() error {
	const firstLevelToDumpLater = 33
	if s.launcher == nil && s.plan.Swipes > 0 {
		return launch.Wake(s.setup, s.shell)
	} else if s.launcher == nil {
		return nil
	}
	if err := s.dropShaders(); err != nil {
		return err
	}
	if s.plan.Launch == launch.Cold {
		if err := s.enableComposition(s.composition, true); err != nil {
			return err
		}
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
	if s.folder == nil && !s.measures() {
		s.current.NotMeasured["conditions"] = "they are read only for a result folder, --launch or --runs"
		return nil
	}
	state, err := s.readState(s.setup, s.plan.Config.Apps())
	if len(state.Apps) > 0 && s.installed != nil && s.installed.InstalledAt == state.Apps[0].InstalledAt {
		state.Apps[0].APKs = s.installed.APKs
	}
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
	limit := cmp.Or(s.plan.Config.Duration(), s.maxDuration())
	ctx, cancel := context.WithTimeout(s.setup, limit)
	defer cancel()
	switch code, ended := s.plan.Command.run(ctx, s.target.Device, s.current.Build, 0); {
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
