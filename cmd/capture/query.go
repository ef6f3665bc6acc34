package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/explore/query"
	"github.com/capture/capture/internal/explore/query/output"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/prebuilt"
	"github.com/capture/capture/internal/record/results"
)

func queryCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "query",
		Usage:     "run SQL on traces, with Perfetto's tables",
		ArgsUsage: "TRACE... SQL",
		Description: `Prints the rows of each query as a table, or of the last as CSV or JSON. Several traces,
or a folder of them, give one result with a first column named trace. Times are in nanoseconds.

   capture query trace.pb "SELECT name, AVG(dur)/1000 FROM slice WHERE name = 'inflate' GROUP BY name"
   capture query results/ "SELECT package, dur FROM android_startups" --format csv
   capture query trace.pb -f query.sql --engine trace_processor
   capture query --tables`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "read the SQL from `FILE`; - is stdin", TakesFile: true},
			&cli.StringFlag{Name: "format", Value: "table", Usage: "`FORMAT`: table, csv or json"},
			&cli.BoolFlag{Name: "json", Usage: "the same as --format json"},
			&cli.BoolFlag{Name: "tables", Usage: "list the tables and their columns"},
			&cli.DurationFlag{Name: "timeout", DefaultText: "none", Usage: "give up on a trace after `DURATION`"},
			&cli.StringFlag{Name: "engine", Value: "embedded", Usage: "`ENGINE`: embedded, or trace_processor for all of PerfettoSQL"},
		},
		Action: func(c *cli.Context) error { return runQuery(c, con) },
	}
}

// formatFromFlags returns --format, unless --json overrides it.
func formatFromFlags(c *cli.Context) string {
	if c.Bool("json") {
		return "json"
	}
	return c.String("format")
}

func runQuery(c *cli.Context, con *console) error {
	out, err := output.New(con.stdout, formatFromFlags(c))
	if err != nil {
		return withExit(exitUsage, err)
	}
	if c.Bool("tables") {
		if formatFromFlags(c) == "table" {
			return query.WriteTables(c.Context, con.stdout)
		}
		return errors.Join(query.ListTables(c.Context, out), out.Close())
	}
	script, operands, err := scriptFromArguments(c, con)
	if err != nil {
		return withExit(exitUsage, err)
	}
	paths, several, err := expandTraces(operands)
	if err != nil {
		return withExit(exitUsage, err)
	}
	if c.Duration("timeout") < 0 {
		return usagef("--timeout must be above zero")
	}
	run, err := engineFromFlags(c, con, script)
	if err != nil {
		return withHandOff(c, err)
	}
	if script.Queries() > 1 && (several || !out.TakesEachResult() || c.String("engine") != "embedded") {
		con.warnf("the SQL has %d queries, and only the last one's rows are shown", script.Queries())
	}
	var failures []error
	for _, path := range paths {
		if several {
			out.Trace = path
		}
		err := run.within(c.Context, c.Duration("timeout"), path, out)
		failures = append(failures, queryExit(err))
		// One unreadable file among many should not cost the others' rows.
		if _, unreadable := errors.AsType[*ingest.InputError](err); err != nil && !unreadable {
			break
		}
	}
	err = errors.Join(append(failures, out.Close())...)
	if err == nil && !out.Started() {
		con.warnf("no statement asked for rows; end the SQL with a SELECT")
	}
	return err
}

// withHandOff adds the command that would work to an error that trace_processor would not give, if that is at hand.
func withHandOff(c *cli.Context, err error) error {
	fault, ok := errors.AsType[*query.Error](err)
	if !ok || !fault.NeedsFullEngine() {
		return err
	}
	if _, missing := prebuilt.Find(prebuilt.TraceProcessor, prebuilt.HostPlatform()); missing != nil {
		return err
	}
	words := []string{"capture query --engine trace_processor"}
	if c.IsSet("file") {
		words = append(words, "-f", adb.Quote(c.String("file")))
	}
	if format := formatFromFlags(c); format != "table" {
		words = append(words, "--format", format)
	}
	for _, operand := range c.Args().Slice() {
		words = append(words, adb.Quote(operand))
	}
	return fmt.Errorf("%w\n  %s", err, strings.Join(words, " "))
}

func queryExit(err error) error {
	_, badSQL := errors.AsType[*query.Error](err)
	_, badTrace := errors.AsType[*ingest.InputError](err)
	_, refused := errors.AsType[*query.ProcessorError](err)
	if badSQL || badTrace || refused {
		return withExit(exitUsage, err)
	}
	return err
}

// scriptFromArguments returns the SQL, and the arguments that name traces.
func scriptFromArguments(c *cli.Context, con *console) (*query.Script, []string, error) {
	const usage = `query takes traces and then SQL, as in: capture query trace.pb "SELECT COUNT(*) FROM slice"`
	operands, path := c.Args().Slice(), c.String("file")
	switch {
	case len(operands) == 0, path == "" && len(operands) == 1:
		return nil, nil, errors.New(usage)
	case path == "-":
		script, err := query.Read("stdin", con.stdin)
		return script, operands, err
	case path != "":
		script, err := readScript(path)
		return script, operands, err
	}
	sql := operands[len(operands)-1]
	if _, err := os.Stat(sql); err == nil || strings.EqualFold(filepath.Ext(sql), ".sql") && !strings.Contains(sql, " ") {
		return nil, nil, fmt.Errorf("%s names a file, where SQL should be; give a file of SQL with -f\n%s", sql, usage)
	}
	if !strings.ContainsAny(sql, " \t\n") && len(operands) > 2 {
		return nil, nil, errors.New("the SQL must be one argument, so put it in quotes\n" + usage)
	}
	script, err := query.Read("SQL", strings.NewReader(sql))
	return script, operands[:len(operands)-1], err
}

func readScript(path string) (*query.Script, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return query.Read(path, f)
}

// expandTraces replaces folders with their traces. A folder counts as several traces even if it
// holds one, so that a script always gets the same columns.
func expandTraces(operands []string) (paths []string, several bool, err error) {
	for _, operand := range operands {
		file, _ := ingest.SplitPath(operand)
		info, err := os.Stat(file)
		if err != nil {
			return nil, false, fmt.Errorf("cannot read the trace %s: %w", operand, errors.Unwrap(err))
		}
		if !info.IsDir() {
			paths = append(paths, operand)
			continue
		}
		files, err := results.TraceFiles(operand)
		if err != nil {
			return nil, false, err
		} else if len(files) == 0 {
			return nil, false, results.NoTraces(operand)
		}
		paths, several = append(paths, files...), true
	}
	return paths, several || len(paths) > 1, nil
}

// queryEngine runs the SQL on one trace.
type queryEngine func(ctx context.Context, path string, out query.Sink) error

// within runs it for at most some time, unless that is 0.
func (run queryEngine) within(ctx context.Context, limit time.Duration, path string, out query.Sink) error {
	if limit == 0 {
		return run(ctx, path, out)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := run(ctx, path, out)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s: no answer within the --timeout of %v; any rows above are only the first", path, limit)
	}
	return err
}

func engineFromFlags(c *cli.Context, con *console, script *query.Script) (queryEngine, error) {
	switch engine := c.String("engine"); engine {
	case "embedded":
		return func(ctx context.Context, path string, out query.Sink) error {
			t, err := ingest.Load(ctx, path, script.Options())
			if err != nil {
				return err
			}
			if t.CutOff {
				con.warnf("%s is cut off; the tables hold what comes before the cut", path)
			}
			if names := script.Unread(t); len(names) > 0 {
				con.warnf("%s has events that are not in these tables, and would be in trace_processor's: %s", path, strings.Join(names, ", "))
			}
			return script.Run(ctx, t, out)
		}, queryExit(script.Check(c.Context))
	case "trace_processor":
		program, err := prebuilt.Find(prebuilt.TraceProcessor, prebuilt.HostPlatform())
		return func(ctx context.Context, path string, out query.Sink) error {
			ctx, stop := con.untilSignal(ctx) // there are temporary files to remove
			defer stop()
			return script.RunProcessor(ctx, program, path, out)
		}, err
	default:
		return nil, usagef("there is no engine %q; choose embedded or trace_processor", engine)
	}
}
