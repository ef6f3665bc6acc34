package recorder

// A session that `perfetto --background` started dies with adbd: setsid does not leave adbd's cgroup,
// which init kills on each change of USB mode (init.usb.configfs.rc). After `perfetto --detach`,
// traced keeps the session by itself. There is then no process to watch or to signal.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// roundTripScript records nothing for 1 ms with linux.process_stats. traced_probes does one thing at
// a time, so once it has served this session, it has started ours. --detach itself does not wait.
// From Android 14 a rejected perfetto deletes its output path, so that must not be /dev/null.
const roundTripScript = `print -n '\x0a\x02\x08\x04\x12\x17\x0a\x15\x0a\x13linux.process_stats\x18\x01' |
%s perfetto -c - -o - >/dev/null`

// attachScript stops the session, in one shell at a time: a second would find it taken, and conclude
// that it had ended. If that shell has died, or $force is set, another takes over.
//
// A session whose file is full stays in traced, disabled, and attaching to it hangs. Killing the
// client frees it; SIGUSR1 does that, since the shell may not send SIGKILL and ignores SIGHUP.
// traced might instead be writing a large buffer, so one more request then waits for it.
const attachScript = `set -C; { true >$B.stop; } 2>/dev/null || [ ! -e $B.stop ]; first=$?; set +C
if [ -s $B.held ] && { [ $first = 0 ] || [ -n "$force" ] || { [ -s $B.stop ] && ! alive $B.stop; }; }; then
true >$B.config
store $$ $B.stop 2>/dev/null
as=; [ $USER_ID = $uid ] || as="su $uid"
said=$(timeout -s USR1 $limit $as perfetto --attach=$key --stop 2>&1)
code=$? flush=no
case $said in *'` + failedFlush + `'*) flush=yes;; esac
case $code in 124|138) $as perfetto --is_detached=$key; code=0; [ $flush = no ] || code=2;; esac
if [ $code = 0 ] || [ $code = 2 ] || ! pidof traced >/dev/null; then
echo $code $flush 2>/dev/null >$B.end; true >$B.held
else echo "$said"; rm -f $B.stop; echo denied; fi
fi
status`

// awaitDetached returns once a detached session traces, or has been rejected.
func (s *starter) awaitDetached(ctx context.Context) error {
	if err := s.awaitLaunch(ctx); err != nil || s.status.state != StateRecording {
		return err
	}
	limiter := ""
	if s.record.APILevel == 29 { // whose perfetto does not hear that it was rejected
		limiter = "timeout -s USR1 12"
	}
	output, err := s.link.RunFor(ctx, launchTimeout, fmt.Sprintf(roundTripScript, limiter))
	wasServed := strings.Contains(output.Text, "Wrote ") && !strings.Contains(output.Text, "Service error")
	if err != nil || wasServed {
		return err
	}
	return s.awaitTracing(ctx) // traced had no room for one more session
}

// stopDetached ends a detached session, and returns once its trace is whole.
func (s *stopper) stopDetached(ctx context.Context) error {
	if err := s.awaitLaunch(ctx); err != nil {
		return err
	}
	r := s.record
	// By then traced has given up on its sources, and would have answered unless it is writing.
	limit := r.stopTimeout() + 2*time.Second
	if s.isDisabled {
		limit = time.Second
	}
	for waited, force := time.Duration(0), ""; s.status.running(); {
		if waited > r.stopTimeout()+2*writeTimeout {
			return fmt.Errorf("traced has not finished after %v", waited.Round(time.Second))
		}
		variables := fmt.Sprintf("key=%s uid=%d limit=%d force=%s\n", r.detachKey(), r.UID, limit/time.Second, force)
		output, err := s.link.RunFor(ctx, limit+writeTimeout, variables+attachScript)
		if err != nil {
			return err
		}
		if said, _, denied := strings.Cut(output.Text, "\ndenied\n"); denied {
			return fmt.Errorf("cannot attach to the session; "+
				"if `adb root` or `adb unroot` has run since it started, undo that. The device said: %s",
				lastLines(said))
		}
		if err := s.noteStatus(output.Text); err != nil || !s.status.running() {
			return err
		}
		pause := endingPause(waited)
		if err := link.Sleep(ctx, pause); err != nil {
			return err
		}
		waited += pause
		if waited > r.stopTimeout()+writeTimeout {
			force = "yes"
		}
	}
	return nil
}

// noteService takes in what traced says of a detached session, and reports whether that settles it.
func (s *stopper) noteService(service probe.Service) bool {
	records, known := service.Records(s.record.SessionName)
	if known {
		s.endedByItself = !records
		s.isDisabled = service.Session(s.record.SessionName).GetState() == "DISABLED"
	}
	return known
}

// growthWatch notices that a detached session no longer adds to its file. It starts no process until then.
type growthWatch struct {
	*stopper
	size   int64
	sizeAt time.Time
}

func (w *growthWatch) check(ctx context.Context) {
	if w.config == nil || !w.record.isDetached || w.config.WritePeriod() == 0 {
		return
	}
	// A write may be late by a flush.
	if time.Since(w.sizeAt) < 2*w.config.WritePeriod()+time.Second {
		return
	}
	size, err := w.link.Device.Size(ctx, w.record.tracePath())
	stalled := err == nil && size == w.size
	w.size, w.sizeAt = size, time.Now()
	if !stalled {
		return
	}
	var service probe.Service
	if w.record.APILevel >= 30 {
		service, _ = probe.AskService(ctx, w.link) // no answer settles nothing
	}
	if limit := w.config.MaxFileBytes(); !w.noteService(service) && limit > 0 {
		w.endedByItself = size > max(limit/2, limit-packetSlack)
	}
}
