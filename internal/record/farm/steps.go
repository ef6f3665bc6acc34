package farm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/recorder"
)

var (
	errNoCapture       = errors.New("the device has no capture")
	errSeveralCaptures = errors.New("the device has several captures")
)

// Start starts a capture on every device, together, and leaves them running.
func (j *Job) Start(ctx context.Context, cfg *config.Config) ([]*Outcome, error) {
	return j.each(ctx, func(w *worker) {
		w.begin(1)
		defer w.finish()
		options := w.recorderOptions()
		options.StoppedLater = true
		session, err := w.prepareSession(cfg, options)
		if err == nil {
			defer session.Close()
			if err = w.enableComposition(w.newComposition(cfg), false); err == nil {
				err = w.startTogether(session)
			} else {
				w.discardUnused(session)
			}
		}
		if err != nil {
			w.fail(err)
		} else {
			w.warnIfTied(session)
		}
	})
}

// warnIfTied is for a capture that may be left alone for long.
func (w *worker) warnIfTied(session *recorder.Session) {
	if why := session.Info().TiedToADB; why != "" {
		w.warn("unplugging may end this capture, since many phones then restart adbd, and " + why)
	}
}

func (w *worker) prepareSession(cfg *config.Config, options recorder.Options) (*recorder.Session, error) {
	session, err := recorder.Prepare(w.setup, w.target.Device, cfg, options)
	if err != nil {
		return nil, interrupted(w.setup, err)
	}
	w.describe(session)
	return session, nil
}

// startTogether starts a session once the other devices are prepared. A first Ctrl-C does not cut
// the start itself short, since perfetto may be running by then.
func (w *worker) startTogether(session *recorder.Session) error {
	w.start.pass(w.setup, w.target)
	if w.setup.Err() != nil {
		w.discardUnused(session)
		return errCancelled
	}
	if err := session.Start(w.ctx); err != nil {
		return err
	}
	w.describe(session)
	w.tell(Update{Phase: Recording, Outcome: w.current})
	return nil
}

func (w *worker) discardUnused(session *recorder.Session) {
	if err := session.Discard(w.ctx); err != nil {
		w.warn("cannot tidy the device: " + err.Error())
	}
}

// Status returns an outcome for each capture on the devices, or for each with the id if that is set.
func (j *Job) Status(ctx context.Context, id string) ([]*Outcome, error) {
	return j.each(ctx, func(w *worker) {
		sessions, err := w.list(id)
		if err != nil {
			w.refuse(err)
		}
		for _, session := range sessions {
			w.begin(1)
			w.describe(session)
			w.finish()
		}
	})
}

// Choice says which of a device's captures is meant. The zero value is the only one that no live
// command is in charge of.
type Choice struct {
	ID string
	// Leftovers means all that no live command is in charge of, and that wait for no later one.
	Leftovers bool

	// discards says that they will be deleted.
	discards bool
}

// Stop ends a capture on every device, and collects it.
func (j *Job) Stop(ctx context.Context, choice Choice) ([]*Outcome, error) {
	return j.withSessions(ctx, choice, (*worker).collectEarlier)
}

// Discard ends a capture on every device, and deletes it.
func (j *Job) Discard(ctx context.Context, choice Choice) ([]*Outcome, error) {
	choice.discards = true
	return j.withSessions(ctx, choice, func(w *worker, session *recorder.Session) {
		if err := session.Discard(w.ctx); err != nil {
			w.fail(err)
		}
	})
}

// Snapshot saves the recent past of a capture on every device, and leaves it running.
func (j *Job) Snapshot(ctx context.Context, choice Choice) ([]*Outcome, error) {
	return j.withSessions(ctx, choice, func(w *worker, session *recorder.Session) {
		w.current.StoppedAt = time.Now()
		w.save(session.Snapshot)
	})
}

// readLateState reads the device's state for a capture that another command started.
func (w *worker) readLateState() {
	if w.folder != nil && w.current.Trace != nil && w.current.Apps == nil {
		_, _ = w.readState(w.ctx, w.current.Session.Apps) // which notes its own failure
	}
}

func (j *Job) withSessions(ctx context.Context, choice Choice, work func(*worker, *recorder.Session)) ([]*Outcome, error) {
	outcomes, err := j.each(ctx, func(w *worker) {
		sessions, err := w.choose(choice)
		switch {
		case errors.Is(err, errNoCapture) && j.Selection.All:
			w.tell(Update{Phase: Skipped, Message: err.Error()})
		case err != nil:
			w.refuse(err)
		case choice.Leftovers:
			sessions = w.tidy(w.spareStarted(sessions, choice.discards))
		}
		for _, session := range sessions {
			w.begin(1)
			w.describe(session)
			work(w, session)
			session.Close()
			w.finish()
		}
	})
	if err == nil && len(outcomes) == 0 && !choice.Leftovers {
		err = fmt.Errorf("%w to act on, on any device; `capture start` makes one", errNoCapture)
	}
	return outcomes, err
}

func (w *worker) list(id string) ([]*recorder.Session, error) {
	sessions, err := recorder.List(w.setup, w.target.Device, w.recorderOptions())
	return slices.DeleteFunc(sessions, func(s *recorder.Session) bool { return id != "" && s.Info().ID != id }), err
}

// choose finds the captures that are meant.
func (w *worker) choose(choice Choice) ([]*recorder.Session, error) {
	// The shell of a killed command takes a moment to go, and that of a live one to come back
	// after a lost connection.
	const tries, interval = 4, 600 * time.Millisecond
	id := choice.ID
	for try := 1; ; try++ {
		all, err := w.list(id)
		if err != nil {
			return nil, err
		}
		free := slices.DeleteFunc(slices.Clone(all), func(s *recorder.Session) bool { return id == "" && s.Info().Attended })
		if started := slices.DeleteFunc(slices.Clone(free), neverStarted); len(started) > 0 && !choice.Leftovers {
			free = started
		}
		switch {
		case id == "" && try < tries && (slices.ContainsFunc(free, mayBeInUse) || choice.Leftovers && len(free) < len(all)):
		case len(free) == 1, choice.Leftovers:
			return free, nil
		case len(free) > 1:
			return nil, fmt.Errorf("%w: %s; choose one with --id, or those of killed jobs with `capture stop --leftovers`",
				errSeveralCaptures, describeSessions(free))
		case len(all) == 0 && id != "":
			return nil, fmt.Errorf("%w with the id %s; see `capture status`", errNoCapture, id)
		case len(all) == 0:
			return nil, fmt.Errorf("%w; `capture start` makes one", errNoCapture)
		case try == tries:
			return nil, fmt.Errorf("%w but what another command is recording: %s; to take it over, name it with --id", errNoCapture, describeSessions(all))
		}
		if err := link.Sleep(w.setup, interval); err != nil {
			return nil, err
		}
	}
}

func mayBeInUse(s *recorder.Session) bool { return s.Info().Orphaned || neverStarted(s) }

func neverStarted(s *recorder.Session) bool { return s.Info().State == recorder.StatePrepared }

func describeSessions(sessions []*recorder.Session) string {
	var parts []string
	for _, session := range sessions {
		parts = append(parts, describeSession(session.Info()))
	}
	return strings.Join(parts, ", ")
}

func describeSession(info recorder.Info) string {
	return fmt.Sprintf("%s (%s, from %s)", info.ID, info.State, info.Host)
}
