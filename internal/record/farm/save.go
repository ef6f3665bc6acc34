package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
	"github.com/capture/capture/verdict"
)

// pullFunc saves a trace.
type pullFunc func(ctx context.Context, path string) (*recorder.Result, error)

func (w *worker) collect(session *recorder.Session) { w.collectBy(session, func() {}, session.Collect) }

func (w *worker) collectBy(session *recorder.Session, stopped func(), pull pullFunc) {
	// Every device stops at once, whatever the queue for pulls.
	if err := session.Stop(w.ctx); err != nil {
		w.fail(err)
		return
	}
	w.current.StoppedAt = time.Now()
	stopped()
	w.save(pull)
}

// save pulls a trace in its turn, and checks it.
func (w *worker) save(pull pullFunc) {
	o, path := w.current, w.Output
	if w.folder != nil {
		path = w.folder.TracePath(o.Device, o.Run)
		_ = w.folder.Expect(path, w.entry()) // without it, a stray trace is known by its name
		defer func() {
			if _, err := os.Stat(path); err != nil {
				w.folder.Withdraw(path)
			}
		}()
	}
	slots := w.pulls[w.target.Server]
	if err := slots.Acquire(w.ctx, 1); err != nil {
		w.fail(recorder.ErrLeftOnDevice)
		return
	}
	w.yieldPull = sync.OnceFunc(func() { slots.Release(1) })
	ctx, preload := w.ctx, &ingest.Preload{Options: w.Topics.LoadOptions(w.analysisOptions())}
	room := &booking{shared: w.preloads}
	defer room.release()
	if !w.KeepReports {
		preload.Admit = room.take
	}
	if w.Topics != nil && w.Analysis.Window == (trace.Window{}) { // a window may need only an excerpt
		ctx = ingest.WithPreload(ctx, preload)
	}
	result, err := pull(ctx, path)
	w.yieldPull()
	if err != nil {
		w.fail(err)
		return
	}
	o.SavedAt, o.Trace, o.Until = time.Now(), new(results.Trace(result.Trace)), result.Until
	if o.Until != nil && o.Until.LogUnread {
		o.Errors = append(o.Errors, results.Error{ID: LogUnread, Message: "no event could be seen: " + o.Until.Doubt, Retryable: true})
	}
	w.checkVerdict(result.Verdict)
	for _, snapshot := range result.Snapshots {
		o.Snapshots = append(o.Snapshots, results.Trace(snapshot))
		w.checkVerdict(snapshot.Verdict)
	}
	announced := o.failures() // by the event that ended the run, so its dumps can come before the analysis
	if t := preload.Trace; t == nil || t.Contents.FileBytes != result.Bytes || len(announced) > 0 {
		preload.Trace = nil // it lacks an event, a second heap dump or those dumps
		room.release()
	}
	if len(announced) > 0 {
		w.fetchDumps(announced)
	}
	w.analyze(preload.Trace)
	preload.Trace = nil
	room.release()
	w.addUnannouncedDumps(announced)
}

func (w *worker) checkVerdict(v verdict.Verdict) {
	if !v.Fails(w.Strict) {
		return
	}
	problem := results.Error{ID: IncompleteTrace, Message: "the trace is incomplete, which --strict refuses", Retryable: true}
	if v.Fails(false) {
		problem = results.Error{ID: results.BadTrace, Message: "the trace does not hold what was asked for"}
	}
	if len(v.Problems) > 0 {
		problem.Message += ": " + v.Problems[0].Message
	}
	w.current.Errors = append(w.current.Errors, problem)
}

// analyze adds the metrics, and checks the launch and the budgets. The trace is safe by now, so
// trouble here is no fault of the capture's. loaded may be nil.
func (w *worker) analyze(loaded *trace.Trace) {
	o := w.current
	if len(o.inherited) > 0 {
		o.NotMeasured["metrics"] = "the run is no measurement"
		if !w.KeepReports {
			return
		}
	}
	if w.Topics == nil && o.Launch == nil {
		o.NotMeasured["metrics"] = notAnalysed
		return
	}
	ctx, cancel := w.analysisContext()
	defer cancel()
	switch report, err := w.report(ctx, loaded); {
	case ctx.Err() != nil:
		o.NotMeasured["metrics"] = "the trace was not analysed: it was interrupted"
	case err != nil:
		o.NotMeasured["metrics"] = "the trace was not analysed: " + err.Error()
		w.checkLaunch(&analysis.Report{})
	default:
		w.adopt(report)
	}
	w.checkBudgets(o)
}

const notAnalysed = "--no-analyze was given"

// adopt puts a report's figures in the current run.
func (w *worker) adopt(report *analysis.Report) {
	o := w.current
	w.checkLaunch(report)
	o.appDied = report.AppDied
	if w.Topics == nil {
		o.NotMeasured["metrics"] = notAnalysed
		return
	}
	w.keep(report)
	for _, warning := range report.Warnings {
		w.warn(warning)
	}
}

func (w *worker) keep(report *analysis.Report) {
	o := w.current
	delete(o.NotMeasured, "metrics")
	maps.DeleteFunc(o.NotMeasured, func(name, _ string) bool {
		_, isMeasured := report.Metrics[name]
		return isMeasured
	})
	o.Metrics, o.Spoiled, o.Window = report.Metrics, report.Spoiled, w.Analysis.Window
	if leading := w.SlicesOf(report); len(leading) > 0 {
		o.Slices = results.Pack(leading)
	}
	if w.folder != nil {
		o.Diagnosis = results.Pack(report.Digest())
	}
	maps.Copy(o.NotMeasured, report.NotMeasured)
	if w.KeepReports {
		o.Report = report
	}
}

// checkBudgets replaces any earlier verdict on them.
func (w *worker) checkBudgets(o *Outcome) {
	o.Errors = slices.DeleteFunc(slices.Clone(o.Errors), func(e results.Error) bool { return e.ID == OverBudget })
	o.Budgets = metric.CheckBudgets(o.Metrics, o.NotMeasured, o.Spoiled, w.Analysis.Budgets)
	for _, budget := range o.Budgets {
		if !budget.Passed {
			o.Errors = append(o.Errors, results.Error{ID: OverBudget, Message: budget.Message})
		}
	}
}

// analysisContext lets a first Ctrl-C end the analysis of a job's only capture, which it has nothing
// else left to stop.
func (w *worker) analysisContext() (context.Context, context.CancelFunc) {
	if w.KeepReports && w.setup.Err() == nil {
		return context.WithCancel(w.setup)
	}
	return context.WithCancel(w.ctx)
}

func (w *worker) report(ctx context.Context, loaded *trace.Trace) (*analysis.Report, error) {
	saved, options := w.current.Trace, w.analysisOptions()
	if saved.Bytes == 0 {
		return nil, errors.New("it is empty")
	}
	w.tell(Update{Phase: Analyzing})
	options.Judged, options.Loaded = &saved.Verdict, loaded
	return w.Topics.AnalyzeFile(ctx, saved.Path, options)
}

func (w *worker) analysisOptions() analysis.Options {
	options := w.Analysis
	options.IsShort = !w.KeepReports
	if options.Outlines = w.folder != nil; len(options.Apps) == 0 {
		options.Apps = w.current.Session.Apps
	}
	return options
}

// checkLaunch holds the launch that was asked for against the one that the trace shows.
func (w *worker) checkLaunch(report *analysis.Report) {
	made := w.current.Launch
	if made == nil {
		return
	}
	if report.Launch == nil && w.current.Until != nil { // a ring need not go back so far
		w.current.Launch, w.current.NotMeasured["launch"] = nil, "the ring does not hold it"
		return
	}
	found := "no launch of the app; check that the device is unlocked, and that --time is long enough"
	if report.Launch != nil {
		made.Observed = launch.Type(*report.Launch)
		found = "one of type " + cmp.Or(string(made.Observed), "unknown")
	}
	if made.Observed != made.Requested && !w.current.Has(results.Cancelled) {
		w.current.Errors = append(w.current.Errors, results.Error{
			ID: results.WrongLaunch, Retryable: true, Message: fmt.Sprintf("a %s launch was asked for, but the trace shows %s", made.Requested, found),
		})
	}
}

// readState notes the device's conditions and the apps' builds.
func (w *worker) readState(ctx context.Context, apps []string) (probe.State, error) {
	state, err := probe.AskState(ctx, w.shell, apps)
	w.current.Conditions, w.current.Apps = state.Conditions, state.Apps
	if err != nil {
		w.current.NotMeasured["conditions"] = err.Error()
	} else if state.Conditions == nil {
		w.current.NotMeasured["conditions"] = "the device's dumpsys reports none"
	}
	return state, err
}
