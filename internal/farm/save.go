package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/probe"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/recorder"
)

const (
	// analysisMemory bounds the traces in memory at once. One that is larger is analysed alone.
	analysisMemory = 1 << 30
	// memoryPerByte allows for compression; a plain trace needs from 1 to 4.
	memoryPerByte = 8
)

func (w *worker) collect(session *recorder.Session) {
	// Every device stops at once, whatever the queue for pulls.
	if err := session.Stop(w.ctx); err != nil {
		w.fail(err)
		return
	}
	w.current.StoppedAt = time.Now()
	w.save(session.Collect)
}

// save pulls a trace in its turn, and checks it.
func (w *worker) save(pull func(ctx context.Context, path string) (*recorder.Result, error)) {
	o, path := w.current, w.File
	if w.Folder != nil {
		path = w.Folder.TracePath(o.Device, o.Run)
	}
	slots := w.pulls[w.target.Server]
	if err := slots.Acquire(w.ctx, 1); err != nil {
		w.fail(recorder.ErrLeftOnDevice)
		return
	}
	w.yieldPull = sync.OnceFunc(func() { slots.Release(1) })
	result, err := pull(w.ctx, path)
	w.yieldPull()
	if err != nil {
		w.fail(err)
		return
	}
	o.SavedAt, o.Trace = time.Now(), new(results.Trace(result.Trace))
	w.checkVerdict(result.Trace)
	for _, snapshot := range result.Snapshots {
		o.Snapshots = append(o.Snapshots, results.Trace(snapshot))
		w.checkVerdict(snapshot)
	}
	w.analyze()
}

func (w *worker) checkVerdict(saved recorder.Trace) {
	if !saved.Verdict.Fails(w.Strict) {
		return
	}
	problem := results.Error{ID: IncompleteTrace, Message: "the trace is incomplete, which --strict refuses", Retryable: true}
	if saved.Verdict.Fails(false) {
		problem = results.Error{ID: BadTrace, Message: "the trace does not hold what was asked for"}
	}
	if len(saved.Verdict.Problems) > 0 {
		problem.Message += ": " + saved.Verdict.Problems[0].Message
	}
	w.current.Errors = append(w.current.Errors, problem)
}

// analyze adds the metrics, and checks the launch and the budgets. The trace is safe by now, so
// trouble here is no fault of the capture's.
func (w *worker) analyze() {
	o, options := w.current, w.Analysis
	if options == nil {
		o.NotMeasured["metrics"] = "--no-analyze was given"
		if o.Launch == nil {
			return
		}
		options = &analysis.Options{Only: []analysis.Topic{analysis.TopicStartup}}
	}
	ctx, cancel := w.analysisContext()
	defer cancel()
	report, launches, err := w.load(ctx, *options)
	if err != nil {
		if ctx.Err() != nil {
			err = errors.New("it was interrupted")
		}
		o.NotMeasured["metrics"] = "the trace was not analysed: " + err.Error()
		report = &analysis.Report{Budgets: analysis.CheckBudgets(nil, options.Budgets)}
	} else if w.Analysis != nil {
		o.Metrics = report.Metrics
		maps.Copy(o.NotMeasured, report.NotMeasured)
		if w.KeepReports {
			o.Report = report
		}
	}
	if ctx.Err() == nil {
		w.checkLaunch(launches)
	}
	o.Budgets = report.Budgets
	for _, budget := range report.Budgets {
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

func (w *worker) load(ctx context.Context, options analysis.Options) (*analysis.Report, *analysis.Startups, error) {
	saved := w.current.Trace
	if saved.Bytes == 0 {
		return nil, nil, errors.New("it is empty")
	}
	w.tell(Update{Phase: Analyzing})
	// More analyses than cores would only hold more memory.
	weight := min(analysisMemory, max(saved.Bytes*memoryPerByte, analysisMemory/int64(runtime.GOMAXPROCS(0))))
	if err := w.memory.Acquire(ctx, weight); err != nil {
		return nil, nil, err
	}
	defer w.memory.Release(weight)
	loaded, err := trace.Load(ctx, saved.Path, analysis.LoadOptions())
	if err != nil {
		return nil, nil, err
	}
	if w.KeepReports {
		w.current.Loaded = loaded
	}
	options.Path, options.Judged = saved.Path, &saved.Verdict
	if len(options.Apps) == 0 {
		options.Apps = w.current.Session.Apps
	}
	report, err := analysis.Analyze(ctx, loaded, options)
	if err != nil {
		return nil, nil, err
	}
	if w.current.Launch == nil || len(options.Only) == 0 || slices.Contains(options.Only, analysis.TopicStartup) {
		return report, report.Startup, nil
	}
	options.Only = []analysis.Topic{analysis.TopicStartup} // left out of the report, but the launch is still checked
	startup, err := analysis.Analyze(ctx, loaded, options)
	if err != nil {
		return nil, nil, err
	}
	return report, startup.Startup, nil
}

// checkLaunch holds the launch that was asked for against the one that the trace shows.
func (w *worker) checkLaunch(startups *analysis.Startups) {
	launch := w.current.Launch
	if launch == nil {
		return
	}
	found := "no launch of the app; check that the device is unlocked, and that --time is long enough"
	if startups != nil && len(startups.Launches) > 0 {
		launch.Observed = results.LaunchType(startups.Launches[0].Type)
		found = "one of type " + cmp.Or(string(launch.Observed), "unknown")
	}
	if launch.Observed != launch.Requested {
		w.current.Errors = append(w.current.Errors, results.Error{
			ID: WrongLaunch, Retryable: true, Message: fmt.Sprintf("a %s launch was asked for, but the trace shows %s", launch.Requested, found),
		})
	}
}

// readState notes the device's conditions and the apps' builds.
func (w *worker) readState(ctx context.Context, shell probe.Shell, apps []string) (probe.State, error) {
	state, err := probe.AskState(ctx, shell, apps)
	w.current.Conditions, w.current.Apps = state.Conditions, state.Apps
	if err != nil {
		w.current.NotMeasured["conditions"] = err.Error()
	} else if state.Conditions == nil {
		w.current.NotMeasured["conditions"] = "the device's dumpsys reports none"
	}
	return state, err
}
