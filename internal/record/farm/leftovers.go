package farm

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/lease"
	"github.com/capture/capture/recorder"
)

// spareStarted leaves out the captures that wait for someone's `capture stop`, and says so. One that has
// ended may be saved, which loses nothing, but not deleted.
func (w *worker) spareStarted(sessions []*recorder.Session, discards bool) []*recorder.Session {
	return slices.DeleteFunc(sessions, func(session *recorder.Session) bool {
		info := session.Info()
		if !info.AwaitsStop || info.State == recorder.StateFinished && !discards {
			return false
		}
		w.tell(Update{Phase: Skipped, Message: fmt.Sprintf(
			"%s is no leftover, since `capture start` left it for a later stop; `capture stop --id %s` takes it",
			describeSession(info), info.ID)})
		return true
	})
}

// tidy removes what killed jobs left besides traces, and returns the sessions that may have one.
func (w *worker) tidy(sessions []*recorder.Session) []*recorder.Session {
	if held, err := lease.Take(w.setup, w.newLink(), lease.Options{Holder: "capture stop --leftovers"}); err == nil {
		_, _ = w.shell.Run(w.setup, install.RemoveStaged) // the next install does the same
		held.Release()
	}
	return slices.DeleteFunc(sessions, func(session *recorder.Session) bool {
		if !neverStarted(session) {
			return false
		}
		w.discardUnused(session)
		session.Close()
		return true
	})
}
