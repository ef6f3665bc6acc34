package compare

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/analysis/evidence"
	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/datasource"
	"github.com/capture/capture/internal/prose"
	"github.com/capture/capture/internal/topics/javaheap"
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
	Path string
	// Dir is its result folder, or else the folder or the file that it was found in.
	Dir                string
	Time               time.Time
	Labels             results.Labels
	Model, Fingerprint string
	Simulated          bool
	ToolVersion        string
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
	Spoiled                  metric.Spoiled
	// Benchmarked is the part of Metrics that Macrobenchmark measured.
	Benchmarked metric.Values
	// Window is the part of the trace that was measured.
	Window results.Window
	// Slices and Stacks are nil if the run could not have had any, or if its trace is gone.
	Stacks   map[stacks.Site]float64
	Slices   map[string]longslices.SliceTotal
	Warnings []string

	// classes is nil without a heap dump.
	classes map[string]javaheap.Class
	// saved is the trace as a manifest describes it, and leading the slices that it keeps.
	saved   *results.Trace
	leading results.Slices
	// sliceFloor is the time under which a slice may be missing from Slices.
	sliceFloor units.Duration
	serial     string
	// iteration is its number in a benchmark. isTraceless says that Macrobenchmark's figures are all there is.
	iteration   int
	isTraceless bool
	// identity is the same for two copies of a trace.
	identity string
}

// ErrBadTrace marks a trace that was read, but holds nothing to compare.
var ErrBadTrace = errors.New("nothing to compare")

func runOf(capture results.Capture) *Run {
	run := &Run{
		ToolVersion: capture.ToolVersion, Dir: capture.Dir, Time: capture.StartedAt, Labels: capture.Labels, serial: capture.Device.Serial, Spoiled: capture.Spoiled, leading: capture.Slices,
		Model: capture.Device.Model, Fingerprint: capture.Device.Fingerprint, Simulated: capture.Device.Simulated,
		SentConfig: string(capture.Config), Window: capture.Window, Metrics: capture.Metrics, NotMeasured: capture.NotMeasured, Warnings: slices.Clone(capture.Warnings),
	}
	if capture.Build != "" {
		run.Labels = results.Labels{BuildLabel: capture.Build}
		maps.Copy(run.Labels, capture.Labels)
	}
	if capture.Trace != nil {
		run.Path = capture.Trace.Path
	}
	if capture.Trace != nil && !capture.Stray {
		run.saved = capture.Trace
		if capture.Job == "" { // its release did not note what a loss had spoiled
			run.Spoiled = topics.All().Spoiled(capture.Trace.Verdict, capture.Metrics)
		}
	}
	if capture.Launch != nil {
		run.RequestedLaunch, run.Launch = string(capture.Launch.Requested), string(capture.Launch.Observed)
	}
	if run.Apps = capture.AppNames(); len(capture.Apps) > 0 {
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
	return wrongLaunch
}

const wrongLaunch = "its launch was not of the type asked for"

// measure analyses the run's trace afresh, so that both sides get the same definitions whichever
// version recorded them. If the trace is gone or changed, the manifest's metrics stand.
func (r *Run) measure(ctx context.Context, o analysis.Options) error {
	asked := results.Window{From: o.Window.From.String(), To: o.Window.To.String(), During: o.Window.During}
	if fault := r.checkTrace(); fault != "" {
		if len(r.Metrics) == 0 || len(o.Apps) > 0 && !slices.Equal(o.Apps, r.Apps) {
			return fmt.Errorf("the trace %s, and the manifest has no metrics for the app", fault)
		}
		if cmp.Or(asked, r.Window) != r.Window {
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
	if r.saved != nil && len(r.saved.Verdict.Problems) > 0 && slices.Equal(o.Apps, r.Apps) {
		o.Judged = &r.saved.Verdict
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
	if r.saved == nil && r.RequestedLaunch != "" && r.Launch != r.RequestedLaunch {
		return errors.New(wrongLaunch)
	}
	return report.WindowFault
}

// checkTrace says how a trace differs from its manifest's account of it, or is "".
func (r *Run) checkTrace() string {
	if r.saved == nil {
		return ""
	}
	size, sum, err := results.Digest(r.Path)
	switch {
	case err != nil:
		return "is missing"
	case size != r.saved.Bytes || r.saved.SHA256 != "" && sum != r.saved.SHA256:
		return "has changed since it was recorded (its SHA-256 hash differs)"
	}
	return ""
}

func (r *Run) readTrace(s *analysis.Scope, report *analysis.Report) {
	t, recorded := s.Trace, r.Metrics
	r.Metrics, r.NotMeasured, r.Length = report.Metrics, report.NotMeasured, report.Trace.Dur
	r.Spoiled = report.Spoiled
	if report.Window != nil {
		r.Length = report.Window.Dur
	}
	r.Fingerprint, r.Simulated = cmp.Or(r.Fingerprint, t.Device.Fingerprint), r.Simulated || t.Simulated
	r.identity = fmt.Sprint(t.UUID, t.Span, t.Contents.Bytes, report.Metrics)
	maps.Copy(r.Metrics, r.Benchmarked)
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

func couldHaveSlices(t *trace.Trace, report *analysis.Report) bool {
	return t.Contents.Records[datasource.Ftrace] > 0 && !android.FindLostEnds(t).All && (report.Evidence.WasRecorded(evidence.Slices) || t.Config == nil)
}
