package recorder

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/device/probe"
)

const maxLogLines = 20

// packetSlack is how far under its cap a file may end: traced stops at the last whole packet that fits.
const packetSlack = 1 << 20

// failedFlush is what perfetto says when a data source misses the flush before a stop.
const failedFlush = "Final flush unsuccessful"

// deviceLog returns what Perfetto's programs have logged since the capture began, if that can be had.
func (s *Session) deviceLog(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	output, _ := s.link.Run(ctx, `since=; read -r code began since 2>/dev/null <$B.out; logcat -d -s perfetto ${since:+-T $since} 2>/dev/null`)
	return lastLines(output.Text)
}

// lastLines keeps the end of a log, less logcat's dividers and perfetto's pid.
func lastLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.Trim(line, "0123456789") != "" && !strings.HasPrefix(line, "---------") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLogLines):], "\n")
}

// explainRejection finds out why perfetto ended at once.
func (s *Session) explainRejection(ctx context.Context, printed string) error {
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
		output, _ := s.link.Run(ctx, "command -v timeout >/dev/null && cat $B.config | timeout 2 "+s.program()+" -c - -o $T")
		said = lastLines(output.Text)
	}
	if said == "" {
		return fmt.Errorf("%w, and perfetto gave no reason; run `capture doctor`", ErrRejected)
	}
	return rejection(said)
}

func rejection(said string) error {
	return fmt.Errorf("%w: %s; perfetto said:\n%s", ErrRejected, cmp.Or(rejectionRemedy(said), "traced rejected the session"), said)
}

// rejectionRemedy returns "" unless perfetto's words show a known cause.
func rejectionRemedy(said string) string {
	for _, known := range []struct{ sign, remedy string }{
		{"Too many concurrent", "the device has all the sessions it allows; `capture doctor` lists them, and `capture stop --leftovers` collects those that killed jobs left"},
		{"unique session name", "a session with this config's unique_session_name is running; stop it, or change the name"},
		{"Failed to allocate", "the device lacks the memory for the buffers; lower --buffer"},
		{"connect to the traced socket", "traced is not running; run `adb shell setprop persist.traced.enable 1`, or use --sideload"},
		{"Disconnected from the Perfetto", "traced is not running; run `adb shell setprop persist.traced.enable 1`, or use --sideload"},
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

// interruption says why a finished capture ended before it was meant to, or "" if it did not.
func (s *Session) interruption(ctx context.Context, survey *trace.Trace) string {
	const clockSlack = time.Second
	r, st, contents := &s.record, s.status, &survey.Contents
	ran, ended := s.timeRun(contents)
	asPlanned := st.signalled || r.Triggers || r.DurationMS > 0 && ran > 0 && ran >= r.duration()-clockSlack
	switch {
	case st.rebooted && (!ended || !asPlanned):
		return "the device rebooted"
	case r.Streams && r.MaxFileBytes > 0 && contents.FileBytes > r.MaxFileBytes-packetSlack:
		return fmt.Sprintf("the trace reached %s, the cap set by the device's free space", units.Bytes(r.MaxFileBytes).String())
	case (!asPlanned || survey.CutOff || contents.Started != 0 && !ended) && s.isFull(ctx):
		return "the device's storage filled up"
	case asPlanned:
		return ""
	case r.DurationMS == 0 && ran > 0 && ran >= r.maxDuration()-clockSlack:
		return fmt.Sprintf("it reached the limit of %v for a capture that nobody stops (--max-time)", r.maxDuration())
	case st.adbdRestarted && !r.detached():
		return s.killedWithADB()
	case r.detached():
		return "the session ended by itself, as it does if traced crashes or restarts"
	}
	return "perfetto ended by itself"
}

// timeRun returns how long a capture ran, or 0 if that is unknown, and whether its trace shows its end.
func (s *Session) timeRun(contents *trace.Contents) (ran time.Duration, ended bool) {
	switch {
	case contents.Started != 0 && contents.Disabled != 0:
		return time.Duration(contents.Disabled - contents.Started), true
	case contents.Started != 0 && s.record.Streams:
		return 0, false
	}
	return s.status.age, false // which runs until we asked, and so may be too long
}

func (s *Session) killedWithADB() string {
	return "adbd restarted, as it does when many phones are unplugged and on `adb root`, and Android killed perfetto with it (" +
		s.Info().TiedToADB + ")"
}

func (s *Session) isFull(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	free := probe.AskFreeBytes(ctx, s.link)
	return free >= 0 && free < minFreeBytes
}

// mayLogFailedFlush reports that only the device's log could tell whether the last flush failed.
func (s *Session) mayLogFailedFlush() bool {
	return s.record.Streams && (!s.record.detached() || !s.status.signalled)
}

// logShowsFailedFlush looks for our perfetto's complaint if we ended the session, and else for traced's.
func (s *Session) logShowsFailedFlush(ctx context.Context, log string) bool {
	if !s.status.signalled {
		return regexp.MustCompile(`FlushAndDisableTracing\(\d+\) done, success=0`).MatchString(log)
	}
	if !strings.Contains(log, failedFlush) {
		return false
	}
	output, _ := s.link.Run(ctx, `read -r pid was <$B.pid; echo $pid`) // without it, any perfetto's counts
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.TrimSpace(output.Text)) + `\b.*` + failedFlush).MatchString(log)
}
