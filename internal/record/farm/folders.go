package farm

import (
	"context"
	"errors"

	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/verdict"
)

// Begin notes the job in its folders, and takes in the traces that killed jobs saved there and never
// listed. It returns how many those were.
func (j *Job) Begin(ctx context.Context) (takenIn int, err error) {
	for _, folder := range j.Folders {
		var entries []results.Capture
		for _, stray := range folder.Strays() {
			if entry, err := j.complete(ctx, stray); err == nil { // else it stays for a later command
				entries = append(entries, entry)
			}
		}
		if err := folder.Begin(entries); err != nil {
			return 0, err
		}
		takenIn += len(entries)
	}
	return takenIn, nil
}

// complete gives a stray trace the entry that its own job would have.
func (j *Job) complete(ctx context.Context, stray results.Capture) (entry results.Capture, err error) {
	if stray.Trace.Bytes, stray.Trace.SHA256, err = results.Digest(stray.Trace.Path); err != nil {
		return stray, err
	}
	quiet := *j
	quiet.Watch, quiet.KeepReports, quiet.Analysis.Budgets, quiet.Analysis.Apps = func(Update) {}, false, nil, stray.AppNames()
	stray.Stray, stray.NotMeasured = false, map[string]string{}
	w := &worker{sharedState: &sharedState{Job: &quiet}, target: &fleet.Target{}, ctx: ctx, setup: ctx, warned: map[string]bool{}, current: &Outcome{Capture: stray}}
	report, err := j.Topics.AnalyzeFile(ctx, stray.Trace.Path, quiet.Analysis)
	switch {
	case ctx.Err() != nil:
		return stray, ctx.Err()
	case err != nil:
		stray.Trace.Verdict = verdict.Verdict{Status: verdict.Bad, Problems: []verdict.Problem{{ID: "unreadable", Message: "The trace cannot be read: " + err.Error()}}}
	default:
		stray.Trace.Verdict = report.Verdict
		w.adopt(report)
	}
	w.checkVerdict(stray.Trace.Verdict)
	w.current.ExitCodes = exitCodes(&w.current.Capture)
	return w.current.Capture, nil
}

// End notes in the job's folders how it ended.
func (j *Job) End(codes []int) error {
	var errs []error
	for _, folder := range j.Folders {
		errs = append(errs, folder.Finish(codes))
	}
	return errors.Join(errs...)
}
