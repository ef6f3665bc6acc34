package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/symbols"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/verdict"
)

// reportFlags are those of every command that ends with a report.
func reportFlags() []cli.Flag {
	const category = "Report"
	return append([]cli.Flag{
		&cli.BoolFlag{Name: "json", Category: category, Usage: "print JSON instead of text"},
		&cli.StringFlag{Name: "html", Category: category, TakesFile: true, Usage: "also write the report to `FILE`, as one page that needs no network"},
		&cli.StringFlag{Name: "markdown", Category: category, TakesFile: true, Usage: "also write the report to `FILE`, for a pull request or a CI summary"},
		&cli.BoolFlag{Name: "verbose", Category: category, Usage: "print everything, with the names of the metrics"},
		&cli.StringSliceFlag{Name: "only", Category: category, Usage: "report only on this `TOPIC`, in full: " + strings.Join(topics.All().Names(), ", ")},
		&cli.StringSliceFlag{Name: "budget", Category: category, Usage: "exit with 4 unless `METRIC=VALUE` is kept, such as startup.duration_ms=500; repeatable"},
		&cli.BoolFlag{Name: "strict", Category: category, Usage: "exit with 3 if anything is missing from the trace or was lost"},
		&cli.StringFlag{Name: "mapping", Category: category, TakesFile: true, Usage: "restore Java names from this R8 or ProGuard mapping `FILE`"},
		symbolsFlag(category),
		&cli.DurationFlag{Name: "gc-threshold", Category: category, Value: analysis.DefaultGCThreshold, Usage: "list the garbage collections that take this `TIME` or longer"},
	}, questionFlags()...)
}

// reporter analyses traces and shows the results as reportFlags ask.
type reporter struct {
	con                    *console
	options                analysis.Options
	text                   report.TextOptions
	json, strict           bool
	htmlPath, markdownPath string
}

// newReporter reads --app and reportFlags. Call it before recording: its errors are the user's.
func newReporter(c *cli.Context, con *console) (*reporter, error) {
	options, err := questionFromFlags(c)
	if err != nil {
		return nil, err
	}
	r := &reporter{
		con: con, json: c.Bool("json"), strict: c.Bool("strict"), htmlPath: c.String("html"), markdownPath: c.String("markdown"),
		options: options,
		text:    report.TextOptions{Verbose: c.Bool("verbose"), Screen: doc.Screen{Color: wantsColor(con.stdout), Width: textWidth(con.stdout)}},
	}
	if r.htmlPath != "" {
		r.options.Inspect = timeline.Draw
	}
	r.options.GCThreshold = c.Duration("gc-threshold")
	if r.options.GCThreshold <= 0 {
		return nil, usagef("--gc-threshold must be above zero, such as 50ms")
	}
	for _, name := range commaList(c, "only") {
		topic, err := topics.All().Parse(name)
		if err != nil {
			return nil, usagef("--only: %w", err)
		}
		r.options.Only = append(r.options.Only, topic)
	}
	for _, text := range c.StringSlice("budget") {
		budgets, err := topics.All().Metrics().ParseBudgets(text)
		if err != nil {
			return nil, withExit(exitUsage, err)
		}
		r.options.Budgets = append(r.options.Budgets, budgets...)
	}
	if path := c.String("mapping"); path != "" {
		mapping, err := r8.Load(path)
		if err != nil {
			return nil, withExit(exitUsage, err)
		}
		r.options.Mapping = mapping
	}
	if r.options.Symbols, err = symbolsFromFlags(c); err != nil {
		return nil, err
	}
	return r, checkSQLBudgets(r.options)
}

func symbolsFlag(category string) cli.Flag {
	return &cli.StringSliceFlag{Name: "symbols", Category: category, TakesFile: true,
		Usage: "name native code from the unstripped libraries in `DIR`, or in a zip; repeatable"}
}

func symbolsFromFlags(c *cli.Context) (trace.Symbols, error) {
	if len(c.StringSlice("symbols")) == 0 {
		return nil, nil
	}
	store, err := symbols.Open(c.StringSlice("symbols"))
	return store, withExit(exitUsage, err)
}

// textWidth is the terminal's width, within what reads well, or 0 for the default.
func textWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return min(max(width, 60), 140)
		}
	}
	return 0
}

// blameInput makes a file that cannot be used the user's mistake.
func blameInput(err error) error {
	if _, ok := errors.AsType[*ingest.InputError](err); ok {
		return withExit(exitUsage, err)
	}
	return err
}

// check returns the errors for a bad trace and for failed budgets.
func (r *reporter) check(result *analysis.Report) error {
	var errs []error
	if result.Verdict.Fails(r.strict) {
		errs = append(errs, withExit(exitBadTrace, verdictError(result.Verdict)))
	}
	for _, budget := range result.Budgets {
		if !budget.Passed {
			errs = append(errs, withExit(exitCheckFailed, errors.New(budget.Message)))
		}
	}
	return errors.Join(errs...)
}

func verdictError(v verdict.Verdict) error {
	if len(v.Problems) == 0 {
		return fmt.Errorf("the trace is %s", v.Status)
	}
	return fmt.Errorf("the trace is %s: %s", v.Status, v.Problems[0].Message)
}

// present writes the files, prints the text or the JSON, and returns what check does.
func (r *reporter) present(result *analysis.Report) error {
	outcome := errors.Join(r.writeFiles(result), r.check(result))
	if !r.json {
		return errors.Join(outcome, report.Text(r.con.stdout, result, r.text))
	}
	return errors.Join(outcome, report.JSON(r.con.stdout, result, exitNumbers(outcome)))
}

// writeFiles writes those that --html and --markdown ask for.
func (r *reporter) writeFiles(result *analysis.Report) error {
	return errors.Join(
		r.writeFile(r.htmlPath, func(w io.Writer) error { return report.HTML(w, result, nil) }),
		r.writeFile(r.markdownPath, func(w io.Writer) error { return report.Markdown(w, result, r.text.Verbose) }))
}

func (r *reporter) writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := atomicfile.WriteWhole(path, write); err != nil {
		return err
	}
	r.con.notef("Wrote %s", path)
	return nil
}
