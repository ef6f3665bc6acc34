package main

import (
	"context"
	"errors"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/outputs"
)

const keepModels = "keep only the runs on a model that matches `PATTERN`"

func compareCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name: "compare", Arguments: "BASE NEW",
		Summary: "say what changed between two traces or two sets of runs, and gate on it",
		Description: `Each side is a trace, a result folder, a folder of traces from any tool, or Macrobenchmark's
benchmarkData.json. FILE#TEST takes one of its tests. Only like runs are pooled, and a change is
claimed only if it stands out from their noise; record about 10 a side.
A gate needs sides that differ only in build. One that fails, or cannot be judged, exits 4.

   capture compare before.pb after.pb
   capture compare baseline/ results/ --fail-over 5%
   capture compare baseline/ results/ --fail-over startup.duration_ms=3% --budget frames.jank_pct=5
   capture compare baseline/ results/ --fail-over frames.p90_ms=5%,2ms --vary compilation
   capture compare baseline/ results/ --during scroll --fail-over section.bind.mean_ms=10%
   capture compare baseline/ results/ --format markdown --junit gate.xml`,
	}
	var r compare.Request
	var q questionFlags
	var junitPath, htmlPath string
	var verbose bool
	f := c.Main()
	f.Strings(&r.Limits, "fail-over", "fail if a metric is significantly worse by more than `[METRIC=]LIMIT`: "+
		"5%, 2ms or 5%,2ms; METRIC may hold *")
	f.Each("vary", "let the gate's sides differ in `WHAT`: compilation, android or config; repeatable",
		r.AddVariation).Commas().Offering(cli.Words(compare.Variations()...))
	f.Strings(&r.Budgets, "budget", "fail if the median in NEW is worse than `METRIC=VALUE`")
	f.Int(&r.Gate.MinRuns, "min-runs", "judge a check only with `N` good runs a side").
		Otherwise("over two thirds of those planned").AtLeast(1, "must be at least 1")
	q.apps.declare(f, "app a", "measure this `PACKAGE`").Otherwise("that of the manifest or the trace")
	f.Strings(&r.Models, "model", keepModels)
	format := formatFlags(f, "text", "json", "markdown", "junit")
	junit := f.String(&junitPath, "junit", "also write JUnit XML to `FILE`").Output()
	f.String(&htmlPath, "html", "also write a page to `FILE`, with each metric's runs and what changed").Output()
	f.Switch(&verbose, "verbose", "show every metric, changed or not")
	q.declare(c, con)
	var result *compare.Result
	c.Around = func(run func() error) error {
		err := claimJUnit(c, junit, run)
		if result == nil && format() == "junit" {
			_ = outputs.WriteJUnit(con.Stdout, c.Name, err) // err says more than a closed pipe would
		}
		return err
	}
	c.Run = func(ctx context.Context, args []string) (err error) {
		if len(args) != 2 {
			return exit.Usagef("compare takes two traces or folders, as in: capture compare baseline/ results/")
		}
		if err := guardOf(c).Check(); err != nil {
			return err
		}
		r.Base, r.New, r.Analysis = args[0], args[1], q.Options
		if result, err = r.Run(ctx); err != nil {
			return blameRuns(err)
		}
		if junitPath != "" {
			err = exit.With(exit.Usage, atomicfile.Write(junitPath, result.WriteJUnit))
		}
		if htmlPath != "" {
			err = errors.Join(err, exit.With(exit.Usage, atomicfile.WriteWhole(htmlPath, result.WriteHTML)))
		}
		if result.Failed() {
			err = errors.Join(err, exit.With(exit.CheckFailed, errors.New(result.Gate.Summary())))
		}
		return errors.Join(err, printComparison(con, result, format(), verbose, exit.Codes(err)))
	}
	return c
}

// blameRuns gives its exit code to a failure to read or to compare runs.
func blameRuns(err error) error {
	if errors.Is(err, compare.ErrBadTrace) {
		return exit.With(exit.BadTrace, err)
	}
	return exit.With(exit.Usage, err)
}

func printComparison(con *console.Console, result *compare.Result, format string, verbose bool, codes []int) error {
	switch format {
	case "json":
		return con.PrintJSON(struct {
			SchemaVersion int `json:"schema_version"`
			*compare.Result
			ExitCodes []int `json:"exit_codes"`
		}{console.SchemaVersion, result, codes})
	case "markdown":
		return result.WriteMarkdown(con.Stdout, verbose)
	case "junit":
		return result.WriteJUnit(con.Stdout)
	}
	return result.WriteText(con.Stdout, verbose)
}
