package compare

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/javaheap"
	"github.com/capture/capture/internal/diagnose/topics/longslices"
	"github.com/capture/capture/internal/diagnose/topics/sqlmetrics"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/results"
)

// ErrBadTrace marks a trace that was read, but holds nothing to compare.
var ErrBadTrace = errors.New("nothing to measure")

// measure analyses the run's trace afresh, so that both sides get the same definitions whichever
// version recorded them. If the trace is gone or changed, the manifest's metrics stand.
func (r *Run) measure(ctx context.Context, o analysis.Options) error {
	window := cmp.Or(o.Window, r.window)
	isSameApp := len(o.Apps) == 0 || slices.Equal(o.Apps, r.Apps)
	if fault := r.checkTrace(); fault != "" {
		switch {
		case len(r.Metrics) == 0 || !isSameApp:
			return fmt.Errorf("the trace %s, and the manifest has no metrics for the app", fault)
		case window != r.window:
			return fmt.Errorf("the trace %s, and the manifest's metrics are for another window", fault)
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("The trace %s, so the figures are the manifest's.", fault))
		r.useLeadingSlices()
		return nil
	}
	if len(o.Apps) == 0 {
		o.Apps = r.Apps
	}
	// The recorder knows of losses that the file does not show.
	if r.saved != nil && len(r.saved.Verdict.Problems) > 0 && isSameApp {
		o.Judged = &r.saved.Verdict
	}
	o.Window, o.Outlines, o.IsShort, o.Inspect = window, true, true, r.readTrace
	recorded := r.Metrics
	report, err := topics.All().AnalyzeFile(ctx, r.Path, o)
	if err != nil {
		return err
	}
	r.keepRecorded(recorded, r.isOwnRelease && isSameApp && window == r.window)
	r.Window = window.String()
	if report.Verdict.Fails(false) {
		return fmt.Errorf("%w: %s", ErrBadTrace, report.Verdict.Problems[0].Message)
	}
	observed := ""
	if report.Launch != nil {
		observed = string(*report.Launch)
	}
	if isStray := r.saved == nil && r.benchmarked == nil; isStray && r.Launch != "" && r.Launch != observed {
		return errors.New(wrongLaunch)
	}
	r.Launch = cmp.Or(r.Launch, observed)
	return report.WindowFault
}

// checkTrace says how a trace differs from its manifest's account of it, or is "".
func (r *Run) checkTrace() string {
	if r.saved == nil {
		return ""
	}
	size, sum, err := results.Digest(r.Path)
	if r.IsGone = err != nil; r.IsGone {
		return "is missing"
	}
	if r.hasChanged = size != r.saved.Bytes || r.saved.SHA256 != "" && sum != r.saved.SHA256; r.hasChanged {
		return "has changed since it was recorded (its SHA-256 hash differs)"
	}
	return ""
}

// keepRecorded restores the figures that the trace alone does not give: Macrobenchmark's, those of SQL
// that was not given again, and any that this release found with more to go on.
func (r *Run) keepRecorded(recorded metric.Values, isSameQuestion bool) {
	for name, value := range recorded {
		isOfSQL := strings.HasPrefix(name, sqlmetrics.Prefix)
		stands := r.benchmarked != nil || isOfSQL && r.NotMeasured[name] == "" || !isOfSQL && isSameQuestion
		if _, isFresh := r.Metrics[name]; stands && !isFresh {
			r.Metrics[name] = value
		}
	}
	if r.benchmarked != nil {
		maps.Copy(r.NotMeasured, r.benchmarked.NotMeasured)
	}
}

func (r *Run) readTrace(s *analysis.Scope, report *analysis.Report) {
	t := s.Trace
	r.Metrics, r.NotMeasured, r.Spoiled, r.Length = report.Metrics, report.NotMeasured, report.Spoiled, report.Trace.Dur
	if report.Window != nil {
		r.Length = report.Window.Dur
	}
	r.marks = append(r.marks, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, t.UUID, t.Span, t.Contents.Bytes, report.Metrics))))
	r.learnFromTrace(t, report.App)
	r.Diagnosis, r.Status = results.Pack(report.Digest()), report.Verdict.Status
	isToldOfSide := func(caveat string) bool { return caveat == judge.Simulated }
	r.Warnings = slices.Concat(r.Warnings, slices.DeleteFunc(report.Caveats(), isToldOfSide), report.Warnings)
	if profiled := analysis.ResultOf[*stacks.Result](report); profiled != nil {
		r.Stacks = profiled.Sites
	}
	if dumped := analysis.ResultOf[*javaheap.Result](report); dumped != nil {
		r.classes = classesOf(dumped)
	}
	// The change may have taken away the app's last slice, and then having none is the result.
	if work := analysis.ResultOf[*longslices.Result](report); work != nil || couldHaveSlices(t, report) {
		r.Slices = map[string]longslices.SliceTotal{}
		for _, total := range cmp.Or(work, &longslices.Result{}).Totals {
			r.Slices[total.Name] = total
		}
	}
}

// learnFromTrace fills in what no manifest has told of the run. app is the one that was measured, or nil.
func (r *Run) learnFromTrace(t *trace.Trace, app *analysis.App) {
	r.Fingerprint, r.Simulated = cmp.Or(r.Fingerprint, t.Device.Fingerprint), r.Simulated || t.Simulated
	if echoed, err := config.Read("", bytes.NewReader(t.Config)); err == nil {
		r.EchoedConfig = echoed.Text()
	}
	shown := results.Identity{Board: results.BoardOf(t.Device.Fingerprint), Android: results.AndroidOf(t.Device.SDK)}
	if app != nil {
		if r.App != "" && r.App != results.AppOf(app.Names) { // --app names another than the manifest describes
			r.Compilation, r.Kind, r.Build = "", "", results.Build{}
		}
		r.Apps, r.App, shown.Compilation = app.Names, results.AppOf(app.Names), app.Compilation
		if i := slices.IndexFunc(t.Packages, func(p trace.Package) bool { return p.Name == app.Names[0] }); i >= 0 {
			r.Build.VersionCode = cmp.Or(r.Build.VersionCode, strconv.FormatInt(t.Packages[i].VersionCode, 10))
			shown.Kind = results.KindOf(t.Packages[i].Debuggable)
		}
	}
	r.Learn(&shown)
}

func couldHaveSlices(t *trace.Trace, report *analysis.Report) bool {
	return t.Contents.Records[datasource.Ftrace] > 0 && !android.FindLostEnds(t).All && (report.Evidence.WasRecorded(evidence.Slices) || t.Config == nil)
}
