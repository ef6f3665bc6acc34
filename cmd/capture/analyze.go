package main

import (
	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/diagnose/topics"
)

func analyzeCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "analyze",
		Usage:     "say whether a trace is whole, and why the app was slow",
		ArgsUsage: "TRACE",
		Description: `Reads any Perfetto trace, offline, and prints the worst findings first and then a short
table for each topic. It exits with 3 if the trace is bad, and with 4 if a budget fails.

Examples:
   capture analyze trace.pb
   capture analyze trace.pb --app com.example --only frames,contention
   capture analyze trace.pb --from 2s --to 5s --section 'RV OnBindView'
   capture analyze trace.pb --html report.html --mapping mapping.txt
   capture analyze trace.pb --json --budget startup.duration_ms=500 --budget frames.jank_pct=5`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "app", Aliases: []string{"a"}, Usage: "report on this `PACKAGE` or process; repeatable (default: the app in the trace's config or startup)"},
		}, reportFlags()...),
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usagef("analyze takes one trace, as in capture analyze trace.pb; capture compare and capture query take several")
			}
			reporter, err := newReporter(c, con)
			if err != nil {
				return err
			}
			if err := guardOutputs(c, "html", "markdown"); err != nil {
				return err
			}
			result, err := topics.All().AnalyzeFile(c.Context, c.Args().First(), reporter.options)
			if err != nil {
				return blameInput(err)
			}
			if result.WindowFault != nil {
				return usagef("%s: %w", c.Args().First(), result.WindowFault)
			}
			return reporter.present(result)
		},
	}
}
