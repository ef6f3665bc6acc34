package farm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capture/capture/internal/device/link"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/recorder"
)

// firstFrameMargin is recorded after am reports the launch, which can be before the first frame.
const firstFrameMargin = 1500 * time.Millisecond

// exercise does what is to be traced, and returns when the capture should stop.
func (s *series) exercise(session *recorder.Session) {
	tracing, stop := context.WithCancel(s.setup)
	defer stop()
	// The launch and the command get only what is theirs, while this goroutine has the session.
	var launchErr error
	var exitCode *int
	run, launches, finished := s.current.Run, s.current.Launch != nil, make(chan struct{})
	dumpedAt := s.current.StartedAt
	if delay := s.plan.heapDumpDelay(); delay > 0 && launches {
		dumpedAt = dumpedAt.Add(delay + time.Second)
	}
	go func() {
		defer close(finished)
		if launches {
			if launchErr = s.launcher.Start(tracing); launchErr != nil {
				stop()
				return
			}
		}
		switch {
		case s.plan.Command != nil:
			if code, ended := s.plan.Command.run(tracing, s.target.Device, run); ended {
				exitCode = &code
			}
		case s.launcher != nil && s.plan.Config.Duration() == 0:
			_ = link.Sleep(tracing, firstFrameMargin)
		default:
			return
		}
		_ = link.Sleep(tracing, time.Until(dumpedAt))
		stop()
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
