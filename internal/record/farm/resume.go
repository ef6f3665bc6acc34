package farm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

// lacking leaves out the turns that the folders have, and makes those outcomes of this job too: a
// budget that one of them broke still fails it.
func (s *series) lacking(turns []turn, isReachable bool) []turn {
	if !isReachable && !s.plan.Builds[0].HasFiles() { // it may have another build by now
		return turns
	}
	made := map[turn]bool{}
	for build, folder := range s.Folders {
		s.folder = folder
		captures := folder.Earlier.Captures
		if isReachable {
			captures = slices.Concat(captures, s.collectLeft())
		}
		for _, c := range resumedRuns(folder, captures) {
			if t := (turn{build, c.Run}); c.Measures() && c.Run <= s.plan.Runs && s.isOwn(c.Device) && !made[t] {
				made[t] = true
				o := &Outcome{Capture: c, Target: s.target}
				s.checkBudgets(o)
				o.ExitCodes = exitCodes(&o.Capture)
				s.outcomes = append(s.outcomes, o)
			}
		}
	}
	return slices.DeleteFunc(turns, func(t turn) bool { return made[t] })
}

// isOwn goes by the serial alone if it can, since a tunnel's port may change from one night to the next.
func (w *worker) isOwn(device results.Device) bool {
	isTwin := func(other *fleet.Target) bool { return other != w.target && other.Serial == w.target.Serial }
	return device.Serial == w.target.Serial && (device.Server == w.target.Server.String() || !slices.ContainsFunc(w.targets, isTwin))
}

// collectLeft saves the captures that the resumed jobs left on the device, where they would go on
// tracing beside the new runs.
func (s *series) collectLeft() (saved []results.Capture) {
	jobs := resumed(s.folder)
	if len(jobs) == 0 {
		return nil
	}
	sessions, _ := s.list("") // a device that does not answer fails its first run
	for _, session := range sessions {
		id, _, _ := strings.Cut(session.Info().ID, "-")
		if !slices.ContainsFunc(jobs, func(job results.Job) bool { return job.ID == id }) {
			continue
		}
		s.begin(1)
		if neverStarted(session) {
			s.discardUnused(session)
		} else if s.collectEarlier(session); s.current.Trace != nil {
			entry := s.entry()
			entry.Plan = s.folder.Earlier.PlanOf(&entry)
			saved = append(saved, entry)
			s.publish(s.folder, entry)
		} else {
			s.warn("cannot collect what an earlier job left: " + s.current.Errors[0].Message)
		}
		session.Close()
	}
	return saved
}

// collectEarlier collects a capture that another command started. If that was a job in this folder,
// the capture gets its place there.
func (w *worker) collectEarlier(session *recorder.Session) {
	w.describe(session)
	if w.folder != nil {
		w.inherit(&w.folder.Earlier)
	}
	w.tell(Update{Phase: Stopping})
	w.collect(session)
	w.readLateState()
}

func (w *worker) inherit(earlier *results.Manifest) {
	o := w.current
	for _, c := range earlier.Captures {
		if c.ID == o.ID && c.Trace == nil && w.isOwn(c.Device) {
			o.Run, o.Build, o.Labels, o.Apps, o.Conditions = c.Run, c.Build, c.Labels, c.Apps, c.Conditions
			o.Launch, o.CommandExitCode = c.Launch, c.CommandExitCode
			o.inherited = slices.DeleteFunc(slices.Clone(c.Errors), func(e results.Error) bool { return e.Recovery != "" })
			return
		}
	}
	id, number, _ := strings.Cut(o.ID, "-")
	for _, job := range earlier.Jobs {
		if run, err := strconv.Atoi(number); err == nil && job.ID == id && job.Plan != nil {
			o.Run, o.Build, o.Labels = run, job.Plan.Build, job.Plan.Labels
			o.inherited = []results.Error{{ID: results.Cancelled, Message: "the job was killed during this run", Retryable: true}}
		}
	}
}

// takeOver has the job stand for those that it resumed. With --all, it fails if a device that lacks
// runs is gone.
func (j *Job) takeOver(outcomes []*Outcome) error {
	var errs []error
	var gone []string
	for _, folder := range j.Folders {
		var ids []string
		for _, job := range resumed(folder) {
			ids = append(ids, job.ID)
		}
		errs = append(errs, folder.TakeOver(ids))
		for _, c := range results.Standing(folder.Earlier.Captures) {
			isHere := slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.Device.Serial == c.Device.Serial })
			if c.Has(results.NotMade) && slices.Contains(ids, c.Job) && !isHere && !slices.Contains(gone, c.Device.Serial) {
				gone = append(gone, c.Device.Serial)
			}
		}
	}
	if len(gone) > 0 && j.Selection.All && !j.Selection.Filters() {
		errs = append(errs, fmt.Errorf("%w: %s, whose runs are still missing", adb.ErrNotFound, strings.Join(gone, ", ")))
	}
	return errors.Join(errs...)
}
