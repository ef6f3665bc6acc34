package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/link"
)

// State is how far a capture has come.
type State string

// The states of a capture.
const (
	StatePrepared  State = "prepared" // not started
	StateStarting  State = "starting"
	StateRecording State = "recording"
	StateStopping  State = "stopping"
	StateFinished  State = "finished" // and waiting to be collected
	stateGone      State = "gone"
)

// Info describes a capture, as last seen.
type Info struct {
	ID    string
	State State
	// Attended says that another live process was in charge of the capture when List found it.
	Attended bool
	// Orphaned says that such a process vanished without Close. It may be about to reconnect.
	Orphaned bool
	// AwaitsStop says that List found a capture which was left on the device on purpose, by Options.StoppedLater
	// or by Close before Stop. That holds until it is stopped, or has ended and is older than its MaxDuration.
	AwaitsStop bool
	// Host is the name of the host that made the capture.
	Host string
	// StartedAt is zero if the capture has not started.
	StartedAt time.Time
	// Duration is the time asked for. Zero means until stopped.
	Duration time.Duration
	// Bytes is what was in the device's file when List found it.
	Bytes int64
	Apps  []string
	// Sources are the data sources that the device was given.
	Sources []string
	// Config is the text of the config, as fitted to the device.
	Config      string
	Model       string
	APILevel    int
	Fingerprint string
	Emulator    bool
	// TiedToADB says why the capture would end if adbd restarted, as it does when many phones are
	// unplugged. It is empty if the capture would go on.
	TiedToADB string
}

// Session is one capture on one device. It is not safe for concurrent use.
type Session struct {
	link    *link.Link
	options Options
	record  record
	// config is nil in a session that List found.
	config *config.Config

	status             status
	attended, orphaned bool
	bytes              int64
	// stoppedLater says that whoever started the capture meant to leave it.
	stoppedLater bool
	// startedAt is on the host's clock.
	startedAt time.Time
	// endedByItself says that a detached session is believed to be over. Only stopping it makes sure.
	endedByItself bool
	// isDisabled says that traced has ended it because its file is full, but still keeps it.
	isDisabled bool
	// restored says that the system properties have their old values again.
	restored bool
	// hasRecord says that this process has put the record on the device.
	hasRecord bool
}

// Info describes the capture. It does not ask the device.
func (s *Session) Info() Info {
	r := &s.record
	state, tied := s.status.state, r.whyNotDetached()
	if s.endedByItself && state == StateRecording {
		state = StateFinished
	}
	if tied == "" && !r.detached() {
		tied = "an earlier release of capture started it"
	}
	return Info{
		ID: r.ID, State: state, TiedToADB: tied, Attended: s.attended, Orphaned: s.orphaned, Host: r.Host, StartedAt: s.startedAt,
		Duration: r.duration(), Bytes: s.bytes, Apps: r.Apps, Sources: r.Sources, Config: r.Config,
		Model: r.Model, APILevel: r.APILevel, Fingerprint: r.Fingerprint, Emulator: r.Emulator,
		AwaitsStop: s.awaitsStop(state),
	}
}

func (s *Session) awaitsStop(state State) bool {
	if state == StateFinished {
		isRecent := s.status.age > 0 && s.status.age < s.record.maxDuration()
		return s.stoppedLater && isRecent && !s.status.signalled
	}
	return s.stoppedLater && (state == StateStarting || state == StateRecording)
}

// Close lets go of the capture, which goes on, or stays, on the device.
func (s *Session) Close() {
	if s.link.IsOpen() && s.status.state != stateGone {
		_, _ = s.link.RunOnce(context.Background(), time.Second, release) // failing leaves it Orphaned
	}
	s.link.Close()
}

// Discard stops the capture and deletes it from the device.
func (s *Session) Discard(ctx context.Context) error {
	if err := s.Stop(ctx); err != nil {
		return err
	}
	return s.remove(ctx)
}

// giveUp undoes a capture that failed with nothing worth keeping, and returns cause.
func (s *Session) giveUp(ctx context.Context, cause error) error {
	// The cause may be a cancelled context, and a moment's tidying is still worth it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	if s.restoreProperties(ctx) == nil {
		_ = s.remove(ctx) // what stays behind holds no trace, and `capture status` lists it
	} else {
		s.warnf("system properties may still be changed; `capture stop --id %s --discard` restores them", s.record.ID)
	}
	s.Close()
	return cause
}

const tidyTimeout = 3 * time.Second

// leftOnDevice marks a failure after which the capture can still be collected.
func leftOnDevice(err error) error {
	if err == nil || errors.Is(err, ErrLeftOnDevice) || errors.Is(err, ErrNoTrace) {
		return err
	}
	return fmt.Errorf("%w; %w", err, ErrLeftOnDevice)
}

func (s *Session) warnf(format string, args ...any) {
	s.options.Progress(Event{Kind: EventWarning, Message: fmt.Sprintf(format, args...)})
}

func newSession(device *adb.Device, r record, o Options) *Session {
	s := &Session{link: newLink(device, o), options: o, record: r, status: status{state: StatePrepared}}
	s.link.Prelude += "B=" + adb.Quote(r.base()) + " T=" + adb.Quote(r.tracePath()) + "\n"
	s.restored = len(r.Restore) == 0
	return s
}

func newLink(device *adb.Device, o Options) *link.Link {
	return &link.Link{
		Device:    device,
		MaxOutage: min(link.BriefWait, o.ReconnectTimeout),
		Prelude:   link.ProcessFunctions + compact(deviceFunctions),
		Changed: func(lost error) {
			if lost == nil {
				o.Progress(Event{Kind: EventReconnected})
			} else {
				o.Progress(Event{Kind: EventDisconnected, Message: lost.Error()})
			}
		},
	}
}
