package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/history/compare"
)

func compareCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "say what changed between two traces or two sets of runs, and gate on it",
		ArgsUsage: "BASE NEW",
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
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "fail-over", Usage: "fail if a metric is significantly worse by more than `[METRIC=]LIMIT`: 5%, 2ms or 5%,2ms; METRIC may hold *"},
			&cli.StringSliceFlag{Name: "vary", Usage: "let the gate's sides differ in `WHAT`: compilation, android or config; repeatable"},
			&cli.StringSliceFlag{Name: "budget", Usage: "fail if the median in NEW is worse than `METRIC=VALUE`"},
			&cli.IntFlag{Name: "min-runs", DefaultText: "over two thirds of those planned", Usage: "judge a check only with `N` good runs a side"},
			&cli.StringSliceFlag{Name: "app", Aliases: []string{"a"}, Usage: "measure this `PACKAGE`", DefaultText: "that of the manifest or the trace"},
			&cli.StringSliceFlag{Name: "model", Usage: "keep only the runs on a model that matches `PATTERN`"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT`: text, json, markdown or junit"},
			&cli.BoolFlag{Name: "json", Usage: "the same as --format json"},
			&cli.StringFlag{Name: "junit", Usage: "also write JUnit XML to `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "html", Usage: "also write a page to `FILE`, with each metric's runs and what changed", TakesFile: true},
			&cli.BoolFlag{Name: "verbose", Usage: "show every metric, changed or not"},
		}, questionFlags()...),
		Action: func(c *cli.Context) error { return runCompare(c, con) },
	}
}

func runCompare(c *cli.Context, con *console) error {
	result, err := compareSides(c)
	if err != nil {
		if formatFromFlags(c) == "junit" {
			_ = writeJUnitError(con.stdout, "compare", err) // err says more than a closed pipe would
		}
		if errors.Is(err, compare.ErrBadTrace) {
			return withExit(exitBadTrace, err)
		}
		return withExit(exitUsage, err)
	}
	var outcome error
	if path := c.String("junit"); path != "" {
		outcome = withExit(exitUsage, atomicfile.Write(path, result.WriteJUnit))
	}
	if path := c.String("html"); path != "" {
		outcome = errors.Join(outcome, withExit(exitUsage, atomicfile.WriteWhole(path, result.WriteHTML)))
	}
	if result.Failed() {
		outcome = errors.Join(outcome, withExit(exitCheckFailed, errors.New(result.Gate.Summary())))
	}
	return errors.Join(outcome, printComparison(c, con, result, exitCodes(outcome)))
}

func gateFromFlags(c *cli.Context, metrics metric.Catalogue) (gate compare.Gate, err error) {
	if gate.MinRuns = c.Int("min-runs"); c.IsSet("min-runs") && gate.MinRuns < 1 {
		return gate, errors.New("--min-runs must be at least 1")
	}
	for _, text := range c.StringSlice("fail-over") {
		limit, err := compare.ParseLimit(text, metrics)
		if err != nil {
			return gate, fmt.Errorf("--fail-over: %w", err)
		}
		gate.Limits = append(gate.Limits, limit)
	}
	for _, name := range commaList(c, "vary") {
		variation := compare.Variation(strings.ToLower(name))
		if !slices.Contains(compare.Variations(), variation) {
			return gate, fmt.Errorf("--vary is compilation, android or config, not %q", name)
		}
		gate.Vary = append(gate.Vary, variation)
	}
	for _, text := range c.StringSlice("budget") {
		budgets, err := metrics.ParseBudgets(text)
		if err != nil {
			return gate, err
		}
		gate.Budgets = append(gate.Budgets, budgets...)
	}
	return gate, nil
}

func compareSides(c *cli.Context) (*compare.Result, error) {
	switch format := formatFromFlags(c); {
	case c.NArg() != 2:
		return nil, errors.New("compare takes two traces or folders, as in: capture compare baseline/ results/")
	case !slices.Contains([]string{"text", "json", "markdown", "junit"}, format):
		return nil, fmt.Errorf("there is no format %q; choose text, json, markdown or junit", format)
	}
	options, err := questionFromFlags(c)
	if err := cmp.Or(guardOutputs(c, "junit", "html"), err); err != nil {
		return nil, err
	}
	if options.Window.From.IsTimestamp() || options.Window.To.IsTimestamp() {
		return nil, errors.New("a timestamp belongs to one trace; give --from and --to as times from the start, such as 1.5s")
	}
	base, baseErr := compare.ListSide(c.Args().Get(0))
	next, nextErr := compare.ListSide(c.Args().Get(1))
	if err := cmp.Or(baseErr, nextErr); err != nil {
		return nil, err
	}
	gate, err := gateFromFlags(c, compare.Catalogue(base, next))
	if err != nil {
		return nil, err
	}
	options.Sections, options.Budgets = append(options.Sections, gate.Sections()...), gate.Budgets
	if err := compare.Measure(c.Context, options, base, next); err != nil {
		return nil, err
	}
	if err := compare.KeepModels(c.StringSlice("model"), base, next); err != nil {
		return nil, err
	}
	return compare.Compare(base, next, gate)
}

func printComparison(c *cli.Context, con *console, result *compare.Result, codes []exitCode) error {
	switch formatFromFlags(c) {
	case "json":
		return printJSON(con, struct {
			SchemaVersion int `json:"schema_version"`
			*compare.Result
			ExitCodes []exitCode `json:"exit_codes"`
		}{schemaVersion, result, codes})
	case "markdown":
		return result.WriteMarkdown(con.stdout, c.Bool("verbose"))
	case "junit":
		return result.WriteJUnit(con.stdout)
	}
	return result.WriteText(con.stdout, c.Bool("verbose"))
}
