package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/present"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/explore/query"
	"github.com/capture/capture/internal/model/trace"
)

const reportHeading, questionHeading = "Report", "Your own question"

const mappingUsage = "restore Java and Kotlin names from R8's or ProGuard's mapping `FILE`"

// appNames are the values of --app, as they were written.
type appNames []string

// splitApp takes an app as `pm list packages` prints it, or with an activity as `am start` takes it.
// A native process's path begins with its slash.
func splitApp(text string) (app, activity string) {
	text = strings.TrimPrefix(text, "package:")
	app, activity, _ = strings.Cut(text, "/")
	isPackage := strings.Contains(app, ".") && !strings.HasPrefix(app, ".")
	if !isPackage || strings.HasSuffix(text, ".apk") {
		return text, ""
	}
	return app, activity
}

func (a *appNames) declare(f cli.Section, names, usage string) *cli.Flag {
	return f.Strings((*[]string)(a), names, usage).Commas()
}

func (a *appNames) all() (apps []string) {
	for _, text := range *a {
		if app, _ := splitApp(text); !slices.Contains(apps, app) {
			apps = append(apps, app)
		}
	}
	return apps
}

// named is for a report, to which "*", for every app, says no more than naming none.
func (a *appNames) named() []string {
	return append([]string(nil), slices.DeleteFunc(a.all(), func(app string) bool { return app == "*" })...)
}

func parseMoment(text string) (trace.Moment, error) {
	return trace.ParseMoment(cli.PlainDuration(text))
}

// questionFlags narrow a report, and add the user's own metrics to it.
type questionFlags struct {
	present.Request
	apps    appNames
	metrics []string
	console *console.Console // for the warnings of --metric
}

func (q *questionFlags) declareWindow(c *cli.Command) []*cli.Flag {
	f, w := c.Section(questionHeading), &q.Window
	c.Then(q.settle)
	return []*cli.Flag{
		cli.Parsed(f, &w.From, parseMoment, "from",
			"measure from this `TIME` after the trace's start, such as 1.5s, or from a timestamp in nanoseconds"),
		cli.Parsed(f, &w.To, parseMoment, "to", "measure up to this `TIME`"),
		f.String(&w.During, "during",
			"measure from the first `SLICE` of this name to the end of the last; * is a wildcard").
			NotEmpty("the name of a slice"),
	}
}

func (q *questionFlags) declare(c *cli.Command, con *console.Console) []*cli.Flag {
	q.console = con
	f := c.Section(questionHeading)
	return append(q.declareWindow(c),
		f.Strings(&q.Sections, "section", "add the metrics section.`NAME`.* of the app's slices of that name; repeatable").
			NotEmpty("the name of a slice"),
		f.Strings(&q.metrics, "metric", "add the metric sql.NAME, the one number that the SQL in FILE returns, "+
			"given as `NAME=FILE`; repeatable").File())
}

func (q *questionFlags) declareOnly(f cli.Section) *cli.Flag {
	names := topics.All().Choices()
	return f.Strings(&q.TopicNames, "only", "report only on this `TOPIC`, in full: "+strings.Join(names, ", ")).
		Commas().Offering(cli.Words(names...))
}

// declareReading declares the flags that change what the findings are, other than the app and the window.
func (q *questionFlags) declareReading(f cli.Section) {
	f.String(&q.MappingFile, "mapping", mappingUsage).File()
	declareSymbols(f, &q.SymbolPaths)
	f.Duration(&q.GCThreshold, "gc-threshold", "list the garbage collections that take this `TIME` or longer").
		Default(analysis.DefaultGCThreshold.String()).AtLeast(1, "must be above zero, such as 50ms")
	f.Strings(&q.IgnoredLeaks, "ignore-leak", "leave out leaks whose path has a class or a field that matches this `PATTERN`; "+
		"* is a wildcard; repeatable").NotEmpty("the name of a class or a field")
}

// settle completes the request once the flags are set.
func (q *questionFlags) settle(ctx context.Context) error {
	q.Apps = q.apps.named()
	if q.Window.IsBackward() {
		return errors.New("--to must be later than --from")
	}
	for _, text := range q.metrics {
		question, err := query.ReadMetric(ctx, q.console, text)
		if err != nil {
			return fmt.Errorf("--metric %s: %w", text, err)
		}
		if slices.ContainsFunc(q.Questions, func(o analysis.Question) bool { return o.Name == question.Name }) {
			return fmt.Errorf("--metric names %s twice", question.Name)
		}
		q.Questions = append(q.Questions, question)
	}
	return nil
}

// reportFlags are those of every command that ends with a report.
type reportFlags struct {
	questionFlags
	printer                   present.Printer
	forOneTrace, needAnalysis []*cli.Flag
}

func (r *reportFlags) declare(c *cli.Command) {
	f, p := c.Section(reportHeading), &r.printer
	f.Switch(&p.JSON, "json", "print JSON instead of text")
	r.forOneTrace = []*cli.Flag{
		f.Func("html", "also write the report to `FILE`, as one page that needs no network", func(path string) error {
			p.HTML, r.Inspect = path, timeline.Draw
			return nil
		}).Output(),
		f.String(&p.Markdown, "markdown", "also write the report to `FILE`, for a pull request or a CI summary").
			Output(),
	}
	f.Switch(&p.Verbose, "verbose", "print everything, with the names of the metrics")
	only := r.declareOnly(f)
	budget := f.Each("budget",
		"exit with 4 unless `METRIC=VALUE` is kept, such as startup.duration_ms=500; repeatable",
		func(text string) error {
			budgets, err := topics.All().Metrics().ParseBudgets(text)
			r.Budgets = append(r.Budgets, budgets...)
			return err
		})
	f.Switch(&p.Strict, "strict", "exit with 3 if anything is missing from the trace or was lost")
	r.declareReading(f)
	r.needAnalysis = slices.Concat([]*cli.Flag{budget, only}, r.forOneTrace, r.questionFlags.declare(c, p.Console))
}

func declareSymbols(f cli.Section, paths *[]string) {
	f.Strings(paths, "symbols", "name native code from the unstripped libraries in `DIR`, or in a zip; repeatable")
}
