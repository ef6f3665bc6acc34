package main

import (
	"context"
	"errors"
	"io"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/diagnose/present"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/history/summary"
	"github.com/capture/capture/internal/record/outputs"
	"github.com/capture/capture/internal/record/results"
)

func analyzeCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name: "analyze", Arguments: "TRACE...",
		Summary: "say whether a trace is whole, and why the app was slow",
		Description: `Reads any Perfetto trace, offline, and prints the worst findings first and then a short
table for each topic. It exits with 3 if the trace is bad, and with 4 if a budget fails.
Given a folder or several traces, it ranks the causes that they have in common. It also
explains ANR dumps, tombstones and bug reports, alone or beside their trace.

Examples:
   capture analyze trace.pb
   capture analyze trace.pb --app com.example --only frames,contention
   capture analyze trace.pb --from 2s --to 5s --section 'RV OnBindView'
   capture analyze trace.pb --html report.html --mapping mapping.txt
   capture analyze trace.pb --json --budget startup.duration_ms=500 --budget frames.jank_pct=5
   capture analyze bugreport.zip --app com.example
   capture analyze results/ --budget startup.duration_ms=500`,
	}
	r := reportFlags{printer: present.Printer{Console: con}}
	r.apps.declare(c.Main(), "app a", "report on this `PACKAGE` or process; repeatable "+
		"(default: the app in the trace's config or startup)")
	r.declare(c)
	c.Run = func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return exit.Usagef("analyze takes a trace, several, or a folder, as in capture analyze trace.pb")
		}
		if err := guardOf(c).Check(); err != nil {
			return err
		}
		if args, r.Dumps = splitDumps(args); len(args) > 1 || outputs.IsFolder(args[0]) {
			return analyzeMany(ctx, args, r.Request, r.printer)
		}
		r.IsShort = !r.printer.JSON && !r.printer.Verbose && r.printer.HTML == "" && len(r.TopicNames) == 0
		report, err := present.File(ctx, args[0], r.Request)
		if err != nil {
			return err
		}
		return r.printer.Present(report)
	}
	return c
}

// splitDumps parts the dumps from a lone trace that they are to be read with. Without a trace, the first dump
// stands for one. A folder without traces stands for its dumps.
func splitDumps(args []string) (traces, dumps []string) {
	if len(args) == 1 && outputs.IsFolder(args[0]) {
		if files := results.OnlyDumps(args[0]); len(files) > 0 {
			return files[:1], files[1:]
		}
	}
	for _, path := range args {
		if len(args) > 1 && ingest.IsDump(path) {
			dumps = append(dumps, path)
		} else {
			traces = append(traces, path)
		}
	}
	switch {
	case len(traces) == 0:
		return dumps[:1], dumps[1:]
	case len(traces) == 1 && !outputs.IsFolder(traces[0]):
		return traces, dumps
	}
	return args, nil
}

func analyzeMany(ctx context.Context, paths []string, r present.Request, p present.Printer) error {
	options, err := r.Resolve()
	if err != nil {
		return err
	}
	s, err := summary.Read(ctx, paths, options, func(total int) func() { return p.Count("Analysed %d of %d", total) })
	if err != nil {
		return blameRuns(err)
	}
	err = errors.Join(s.Failures(p.Strict), present.WriteFile(p.Console, p.HTML, s.WriteHTML),
		present.WriteFile(p.Console, p.Markdown, func(w io.Writer) error { return s.WriteMarkdown(w, p.Verbose) }))
	if !p.JSON {
		return errors.Join(err, s.WriteText(p.Stdout, p.TextOptions()))
	}
	return errors.Join(err, p.PrintJSON(struct {
		SchemaVersion int   `json:"schema_version"`
		ExitCodes     []int `json:"exit_codes"`
		*summary.Summary
	}{console.SchemaVersion, exit.Codes(err), s}))
}
