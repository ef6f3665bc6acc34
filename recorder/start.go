package recorder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

const (
	// perfetto itself waits up to 30 s for its data sources.
	launchTimeout = 45 * time.Second
	// settleTime lets perfetto reach traced and install its signal handler, where it cannot tell us.
	settleTime   = 300 * time.Millisecond
	logWait      = time.Second
	ftraceWait   = 5 * time.Second
	startingPoll = 50 * time.Millisecond
)

// Start starts the capture, and returns once tracing is live. If it fails, the capture has been
// removed, unless the error is ErrLeftOnDevice.
func (s *Session) Start(ctx context.Context) error {
	if s.starter == nil || s.status.state != StatePrepared {
		return errors.New("only a capture that Prepare returned can be started, and only once")
	}
	s.link.MaxOutage = s.reconnectTimeout
	for {
		err := s.starter.launch(ctx)
		if errors.Is(err, ErrRejected) || errors.Is(err, ErrNoSpace) {
			if s.status.state == StateRecording {
				_ = s.stopper.signal(ctx) // whether or not it ends, there is nothing to keep
			}
			return s.giveUp(ctx, err)
		}
		if err != nil {
			return leftOnDevice(err)
		}
		s.startedAt = time.Now()
		if s.status.running() {
			return s.starter.awaitProfilers(ctx, s.record.askedProfilers())
		}
		// A very short capture may be over already.
		files, err := s.listFiles(ctx)
		if err != nil || len(files) > 0 {
			return leftOnDevice(err)
		}
		if err := s.starter.dropRejectedFields(ctx); err != nil {
			return s.giveUp(ctx, err)
		}
	}
}

// starter runs perfetto, and waits until the capture is live.
type starter struct {
	*remote
	uploader *uploader
}

// reportsReadiness says whether --background-wait can be used. It would wait for a start trigger.
func (s *starter) reportsReadiness() bool {
	return (s.record.APILevel >= 33 || s.record.Sideloaded) && !s.config.WaitsForTrigger()
}

// setConfig returns a line that sets $config, escaped for the builtin print. A file would need a push and a cat.
func (s *starter) setConfig() string {
	data, _ := s.config.Encode()
	line := []byte("config='")
	for _, b := range data {
		if b >= ' ' && b <= '~' && b != '\'' && b != '\\' && b != '-' {
			line = append(line, b)
		} else {
			line = fmt.Appendf(line, `\x%02x`, b)
		}
	}
	return string(line) + "'\n"
}

// program returns the command that reads the session's config.
func (s *starter) program() string {
	program := "perfetto"
	if s.record.Sideloaded {
		program = "$B.tracebox"
	}
	if _, isText := s.config.Encode(); isText {
		program += " --txt"
	}
	return program
}

// launch runs perfetto, and waits until it traces or has ended.
func (s *starter) launch(ctx context.Context) error {
	script := "background %s --background"
	if s.record.isDetached {
		script = "detach %s --detach=" + s.record.detachKey()
	} else if s.reportsReadiness() {
		script += "-wait"
	}
	output, err := s.link.RunFor(ctx, launchTimeout, s.setConfig()+"launch "+fmt.Sprintf(script, s.program()))
	if err != nil {
		return err
	}
	if s.status, err = parseStatus(output.Text); err != nil {
		return err
	}
	if s.status.state != StateRecording && s.isFull(ctx) {
		return fmt.Errorf("%w; delete some files", ErrNoSpace)
	}
	if s.record.isDetached {
		return s.awaitDetached(ctx)
	}
	// A rejected perfetto reports that it is ready, then exits. It has deleted its file by then.
	if s.reportsReadiness() && s.status.state == StateRecording && output.ExitCode == 0 {
		if !strings.HasSuffix(output.Text, "code 0\n") {
			s.warnf("a data source has not started after 30 s; the others have been recording meanwhile")
		}
		return nil
	}
	if err := s.awaitLaunch(ctx); err != nil {
		return err
	}
	return s.awaitTracing(ctx)
}

// awaitTracing stands in for --background-wait, by watching ftrace's switch.
func (s *starter) awaitTracing(ctx context.Context) error {
	const isOn = `on=; read -r on 2>/dev/null </sys/kernel/tracing/tracing_on || ` +
		`read -r on 2>/dev/null </sys/kernel/debug/tracing/tracing_on; [ "$on" != 0 ]`
	watch := slices.Contains(s.record.Sources, datasource.Ftrace) && !s.config.WaitsForTrigger()
	logRead := false
	for began := time.Now(); s.status.running(); {
		if err := link.Sleep(ctx, startingPoll); err != nil {
			return err
		}
		output, err := s.link.Run(ctx, isOn)
		if err != nil {
			return err
		}
		if err := s.refresh(ctx); err != nil {
			return err
		}
		switch waited := time.Since(began); {
		case waited >= settleTime && (!watch || output.ExitCode == 0):
			return nil
		case waited >= logWait && !logRead:
			// On Android 10 a rejected perfetto may hang instead of exiting.
			logRead = true
			if said := s.deviceLog(ctx); rejectionRemedy(said) != "" && !s.record.isDetached {
				return rejection(said)
			}
		case waited >= ftraceWait:
			s.warnf("ftrace has not started after %v, so the trace may lack its events", ftraceWait)
			return nil
		}
	}
	return nil
}

// awaitProfilers waits for traced_perf and heapprofd. init starts them only once a session wants
// them, and traced calls the session started without them.
func (s *starter) awaitProfilers(ctx context.Context, profilers []string) error {
	const limit, poll, unobservable = 3 * time.Second, 100 * time.Millisecond, 500 * time.Millisecond
	if len(profilers) == 0 || s.record.Sideloaded || s.config.WaitsForTrigger() {
		return nil
	}
	if s.record.APILevel < 30 {
		return leftOnDevice(link.Sleep(ctx, unobservable))
	}
	for began := time.Now(); time.Since(began) < min(limit, s.record.limit()); {
		service, err := probe.AskService(ctx, s.link)
		if err != nil || !slices.ContainsFunc(profilers, service.HoldsPlaceFor) {
			return leftOnDevice(err)
		}
		if err := link.Sleep(ctx, poll); err != nil {
			return leftOnDevice(err)
		}
	}
	s.warnf("a profiler has not started yet, so the profile may lack its beginning")
	return nil
}
