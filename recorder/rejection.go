package recorder

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// dropRejectedFields readies another try without the fields that the device's parser did not know,
// or else without a sampler that nobody asked for. If the start failed for another reason, it returns that.
func (s *starter) dropRejectedFields(ctx context.Context) error {
	output, err := s.link.Run(ctx, "cat $B.out")
	if err != nil {
		return err
	}
	_, printed, _ := strings.Cut(output.Text, "\n")
	reduced, omissions := s.config.WithoutRejected(printed)
	if len(omissions) == 0 {
		err := s.explainRejection(ctx, printed)
		if !s.config.SamplesUnasked() || s.status.rebooted || s.status.state == stateGone {
			return err
		}
		s.notef("The device refused the session; trying again without call stacks.")
		reduced = s.config.WithoutSampling()
	}
	s.config = reduced
	s.record.adopt(reduced, omissions, s.progress)
	if _, err := s.link.Run(ctx, "rm -f $B.launch $B.out $B.pid $B.held"); err != nil {
		return err
	}
	s.status = status{state: StatePrepared}
	return s.uploader.pushRecord(ctx)
}

// explainRejection finds out why perfetto ended at once.
func (s *starter) explainRejection(ctx context.Context, printed string) error {
	switch {
	case s.status.rebooted:
		return fmt.Errorf("%w: the device rebooted; try again", ErrRejected)
	case s.status.state == stateGone:
		return fmt.Errorf("%w: the capture's files have gone from the device; try again", ErrRejected)
	}
	said := lastLines(printed)
	if strings.Contains(said, "config is invalid") || strings.Contains(said, "TraceConfig is empty") {
		return fmt.Errorf("%w; perfetto said:\n%s", ErrBadConfig, said)
	}
	said = lastLines(said + "\n" + s.deviceLog(ctx))
	if said == "" {
		// In the background, perfetto reports only to logcat, which a device may lack or have off.
		inForeground := `command -v timeout >/dev/null && print -n "$config" | timeout 2 ` + s.program() + " -c - -o $T"
		output, _ := s.link.Run(ctx, s.setConfig()+inForeground)
		said = lastLines(output.Text)
	}
	if said == "" {
		return fmt.Errorf("%w, and perfetto gave no reason; run `capture doctor`", ErrRejected)
	}
	return rejection(said)
}

func rejection(said string) error {
	cause := cmp.Or(rejectionRemedy(said), "traced rejected the session")
	return fmt.Errorf("%w: %s; perfetto said:\n%s", ErrRejected, cause, said)
}

// rejectionRemedy returns "" unless perfetto's words show a known cause.
func rejectionRemedy(said string) string {
	const noTraced = "traced is not running; run `adb shell setprop persist.traced.enable 1`, or use --sideload"
	for _, known := range []struct{ sign, remedy string }{
		{"Too many concurrent", "the device has all the sessions it allows; `capture doctor` lists them, " +
			"and `capture stop --leftovers` collects those that killed jobs left"},
		{"unique session name", "a session with this config's unique_session_name is running; " +
			"stop it, or change the name"},
		{"Failed to allocate", "the device lacks the memory for the buffers; lower --buffer"},
		{"connect to the traced socket", noTraced},
		{"Disconnected from the Perfetto", noTraced},
		{"perfetto: not found", "the device has no perfetto; use --sideload"},
		{"perfetto: inaccessible or not found", "the device has no perfetto; use --sideload"},
		{"Failed to open " + tracePrefix, "perfetto cannot write its file; check the free space with `capture doctor`"},
	} {
		if strings.Contains(said, known.sign) {
			return known.remedy
		}
	}
	return ""
}
