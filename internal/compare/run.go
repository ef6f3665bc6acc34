package compare

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/analysis/evidence"
	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/datasource"
	"github.com/capture/capture/internal/prose"
	"github.com/capture/capture/internal/topics/sqlmetrics"
	"github.com/capture/capture/internal/topics/stacks"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/internal/topics"
	"github.com/capture/capture/internal/topics/longslices"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Run is one measurement. A fact that is not known is "".
type Run struct {
	Path               string
	Model, Fingerprint string
	Simulated          bool
	Apps               []string
	// Build is debuggable or release.
	Version, Build, Compilation string
	// RequestedLaunch is the type that the capture was to make, and Launch the type that it shows.
	RequestedLaunch, Launch string
	// SentConfig is from the manifest, and EchoedConfig from the trace.
	SentConfig, EchoedConfig string
	Length                   units.Duration
	Metrics                  metric.Values
	NotMeasured              metric.Reasons
	// Window is the part of the trace that was measured.
	Window results.Window
	// Slices and Stacks are nil if the run could not have had any, or if its trace is gone.
	Stacks   map[stacks.Site]float64
	Slices   map[string]longslices.SliceTotal
	Warnings []string

	// savedBytes is the trace's size in the manifest, if there is one.
	savedBytes int64
	// identity is the same for two copies of a trace.
	identity string
}

// ErrBadTrace marks a trace that was read, but holds nothing to compare.
var ErrBadTrace = errors.New("nothing to compare")

func runOf(capture results.Capture) *Run {
	run := &Run{
		Path: capture.Trace.Path, savedBytes: capture.Trace.Bytes,
		Model: capture.Device.Model, Fingerprint: capture.Device.Fingerprint, Simulated: capture.Device.Simulated,
		SentConfig: capture.Config, Window: capture.Window, Metrics: capture.Metrics, NotMeasured: capture.NotMeasured, Warnings: slices.Clone(capture.Warnings),
	}
	if capture.Launch != nil {
		run.RequestedLaunch, run.Launch = string(capture.Launch.Requested), string(capture.Launch.Observed)
	}
	for _, app := range capture.Apps {
		run.Apps = append(run.Apps, app.Package)
	}
	if len(capture.Apps) > 0 {
		app := capture.Apps[0]
		run.Version, run.Compilation = app.VersionName, app.Compilation
		if app.VersionCode != nil {
			run.Version = strings.TrimSpace(fmt.Sprintf("%s (%d)", app.VersionName, *app.VersionCode))
		}
		if app.Debuggable != nil {
			run.Build = buildKind(*app.Debuggable)
		}
	}
	return run
}

func (r *Run) windowText() string {
	text := prose.After(" --from ", r.Window.From) + prose.After(" --to ", r.Window.To) + prose.After(" --during ", r.Window.During)
	return cmp.Or(strings.TrimSpace(text), "the whole trace")
}

func buildKind(debuggable bool) string {
	if debuggable {
		return "debuggable"
	}
	return "release"
}

// whyUnfit says why a capture is no measurement.
func whyUnfit(capture results.Capture) string {
	switch {
	case len(capture.Errors) > 0:
		return capture.Errors[0].Message
	case capture.Trace == nil:
		return "it has no trace"
	case capture.Trace.Verdict.Fails(false):
		return "its trace is bad"
	case capture.CommandExitCode != nil && *capture.CommandExitCode != 0:
		return "its command failed"
	}
	return "its launch was not of the type asked for"
}

// measure analyses the run's trace afresh, so that both sides get the same definitions whichever
// version recorded them. If the trace is gone or changed, the manifest's metrics stand.
func (r *Run) measure(ctx context.Context, o analysis.Options) error {
	asked := results.Window{From: o.Window.From.String(), To: o.Window.To.String(), During: o.Window.During}
	if r.savedBytes > 0 {
		if info, err := os.Stat(r.Path); err != nil || info.Size() != r.savedBytes {
			if len(r.Metrics) == 0 || len(o.Apps) > 0 && !slices.Equal(o.Apps, r.Apps) {
				return errors.New("the trace is missing or has changed, and the manifest has no metrics for the app")
			}
			if cmp.Or(asked, r.Window) != r.Window {
				return errors.New("the trace is missing or has changed, and the manifest's metrics are for another window")
			}
			r.Warnings = append(r.Warnings, "The trace is missing or has changed; the metrics are the manifest's, and there are no slices.")
			return nil
		}
	}
	if len(o.Apps) == 0 {
		o.Apps = r.Apps
	}
	r.Window = cmp.Or(asked, r.Window)
	// A moment that is absent does not parse, and stays nil.
	o.Window.From, _ = trace.ParseMoment(r.Window.From)
	o.Window.To, _ = trace.ParseMoment(r.Window.To)
	o.Window.During, o.Inspect = r.Window.During, r.readTrace
	report, err := topics.All().AnalyzeFile(ctx, r.Path, o)
	if err != nil {
		return err
	}
	if report.Verdict.Fails(false) {
		return fmt.Errorf("%w: %s", ErrBadTrace, report.Verdict.Problems[0].Message)
	}
	return report.WindowFault
}

func (r *Run) readTrace(t *trace.Trace, report *analysis.Report) {
	recorded := r.Metrics
	r.Metrics, r.NotMeasured, r.Length = report.Metrics, report.NotMeasured, report.Trace.Dur
	if report.Window != nil {
		r.Length = report.Window.Dur
	}
	r.Fingerprint, r.Simulated = cmp.Or(r.Fingerprint, t.Device.Fingerprint), r.Simulated || t.Simulated
	r.identity = fmt.Sprint(t.UUID, t.Span, t.Contents.Bytes, report.Metrics)
	// A manifest keeps the number that some SQL gave, but not the SQL.
	for name, value := range recorded {
		if _, isFresh := r.Metrics[name]; strings.HasPrefix(name, sqlmetrics.Prefix) && !isFresh && r.NotMeasured[name] == "" {
			r.Metrics[name] = value
		}
	}
	if echoed, err := config.Read("", bytes.NewReader(t.Config)); err == nil {
		r.EchoedConfig = echoed.Text()
	}
	if len(report.Verdict.Problems) > 0 {
		r.Warnings = append(r.Warnings, report.Verdict.Problems[0].Message)
	}
	if report.App != nil {
		r.Apps, r.Compilation = report.App.Names, cmp.Or(r.Compilation, report.App.Compilation)
		if i := slices.IndexFunc(t.Packages, func(p trace.Package) bool { return p.Name == r.Apps[0] }); i >= 0 {
			r.Version = cmp.Or(r.Version, strconv.FormatInt(t.Packages[i].VersionCode, 10))
			r.Build = cmp.Or(r.Build, buildKind(t.Packages[i].Debuggable))
		}
	}
	r.Warnings = append(r.Warnings, report.Warnings...)
	if report.Launch != nil {
		r.Launch = cmp.Or(r.Launch, string(*report.Launch))
	}
	if profiled := analysis.ResultOf[*stacks.Result](report); profiled != nil {
		r.Stacks = profiled.Sites
	}
	// The change may have taken away the app's last slice, and then having none is the result.
	if work := analysis.ResultOf[*longslices.Result](report); work != nil || couldHaveSlices(t, report) {
		r.Slices = map[string]longslices.SliceTotal{}
		for _, total := range cmp.Or(work, &longslices.Result{}).Totals {
			r.Slices[total.Name] = total
		}
	}
}

func couldHaveSlices(t *trace.Trace, report *analysis.Report) bool {
	return t.Contents.Records[datasource.Ftrace] > 0 && !android.FindLostEnds(t).All && (report.Evidence.WasRecorded(evidence.Slices) || t.Config == nil)
}
