package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

func profileCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "profile",
		Usage:     "turn a trace's call stacks or slices into a table, call graph or flame graph",
		ArgsUsage: "TRACE",
		Description: `Profiles the first of these that the trace has: CPU samples, native allocations,
Java allocations, or the nesting of slices.

   capture profile trace.pb
   capture profile trace.pb --process com.example --thread main -o flame.html
   capture profile trace.pb --source slices --root 'Choreographer#doFrame*' -o graph.svg
   capture profile trace.pb --measure allocated-bytes --mapping mapping.txt
   capture profile after.pb --base before.pb`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "write this `FORMAT`: " + profile.Join(profile.Formats()), DefaultText: "by the extension of -o, else top"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE` instead of stdout", TakesFile: true},
			&cli.StringFlag{Name: "source", Usage: "profile this `SOURCE`: " + profile.Join(profile.Sources()), DefaultText: "the first that the trace has"},
			&cli.StringFlag{Name: "measure", Usage: "weigh by this `MEASURE`: retained-bytes, retained-count, allocated-bytes or allocated-count of a heap; wall-time or cpu-time of slices"},
			&cli.StringFlag{Name: "base", Usage: "show the change from this `TRACE`", TakesFile: true},
			&cli.StringSliceFlag{Name: "process", Aliases: []string{"app"}, Usage: "keep the processes with this `NAME`, package or pid; * is a wildcard"},
			&cli.StringSliceFlag{Name: "thread", Usage: "keep the threads with this `NAME` or tid; \"main\" is the main thread"},
			&cli.StringFlag{Name: "from", Usage: "begin at this `TIME` from the trace's start, such as 1.5s, or at a timestamp in nanoseconds"},
			&cli.StringFlag{Name: "to", Usage: "end at this `TIME`"},
			&cli.StringSliceFlag{Name: "root", Usage: "keep the functions that match `GLOB` and what they call"},
			&cli.StringSliceFlag{Name: "leaf", Usage: "keep the functions that match `GLOB` and what calls them"},
			&cli.StringSliceFlag{Name: "hide", Usage: "take the functions that match `GLOB` out of the stacks, and give their cost to their callers"},
			&cli.StringFlag{Name: "node-threshold", Value: fmt.Sprint(profile.DefaultNodePercent, "%"), Usage: "in top, dot and svg, hide functions whose total is under `PERCENT`"},
			&cli.StringFlag{Name: "edge-threshold", Value: fmt.Sprint(profile.DefaultEdgePercent, "%"), Usage: "in dot and svg, hide calls under `PERCENT`"},
			&cli.StringFlag{Name: "sort", DefaultText: "self, or total for a heap", Usage: "sort top by this `COST`: self or total"},
			&cli.UintFlag{Name: "limit", Value: 40, Usage: "show at most this many `ROWS` in top; 0 for all"},
			&cli.StringFlag{Name: "group-by", Usage: "put a frame above every stack for its `OWNER`: process, thread or none", DefaultText: "process in a flame graph of several, else none"},
			&cli.BoolFlag{Name: "full-names", Usage: "keep C++ parameters and template arguments, and the ids in slices' names"},
			&cli.StringFlag{Name: "mapping", Usage: "restore Java and Kotlin names from R8's or ProGuard's mapping `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "base-mapping", Usage: "the mapping `FILE` for --base, if that is another build", DefaultText: "--mapping", TakesFile: true},
			symbolsFlag(""),
		},
		Action: func(c *cli.Context) error {
			job, err := profileJobFromFlags(c)
			if err != nil {
				return withExit(exitUsage, err)
			}
			if err := job.checkOutput(c, con); err != nil {
				return err
			}
			return job.run(c.Context, con)
		},
	}
}

// profileJob is what one run of "capture profile" was asked for.
type profileJob struct {
	order                  string
	path, basePath, output string
	options                profile.Options
	baseMapping            *r8.Mapping
	roots, leaves, hidden  []string
	grouping               profile.Grouping
	format                 profile.Format
	view                   profile.View
}

func profileJobFromFlags(c *cli.Context) (*profileJob, error) {
	if c.NArg() != 1 {
		return nil, errors.New("profile takes one trace, as in: capture profile trace.pb; to compare two, give the earlier as --base")
	}
	job := &profileJob{
		path: c.Args().First(), basePath: c.String("base"), output: c.String("output"),
		roots: c.StringSlice("root"), leaves: c.StringSlice("leaf"), hidden: c.StringSlice("hide"),
		options: profile.Options{FullNames: c.Bool("full-names"), Filter: profile.Filter{Processes: appList(c, "process"), Threads: c.StringSlice("thread")}},
		view:    profile.View{Rows: int(c.Uint("limit"))},
	}
	var measures []profile.Measure
	for _, source := range []profile.Source{profile.SourceCPU, profile.SourceNative, profile.SourceSlices} {
		measures = append(measures, source.Measures()...)
	}
	o := &job.options
	if err := errors.Join(
		readChoice(c, "format", &job.format, profile.Formats()...),
		readChoice(c, "source", &o.Source, profile.Sources()...),
		readChoice(c, "measure", &o.Measure, measures...),
		readChoice(c, "group-by", &job.grouping, profile.GroupProcess, profile.GroupThread, profile.GroupNone),
		readChoice(c, "sort", &job.order, "self", "total"),
		readParsed(c, "from", &o.From, trace.ParseMoment),
		readParsed(c, "to", &o.To, trace.ParseMoment),
		readParsed(c, "node-threshold", &job.view.NodePercent, parseThreshold),
		readParsed(c, "edge-threshold", &job.view.EdgePercent, parseThreshold),
		readParsed(c, "mapping", &o.Mapping, r8.Load),
		readParsed(c, "base-mapping", &job.baseMapping, r8.Load),
	); err != nil {
		return nil, err
	}
	var err error
	if o.Symbols, err = symbolsFromFlags(c); err != nil {
		return nil, err
	}
	job.format = cmp.Or(job.format, profile.FormatOfFile(job.output))
	if job.format == profile.FormatFlameGraph {
		job.grouping = cmp.Or(job.grouping, profile.GroupAuto)
	}
	if job.basePath != "" && (o.From.IsTimestamp() || o.To.IsTimestamp()) {
		return nil, errors.New("a timestamp belongs to one trace; with --base, give --from and --to as times from the start, such as 1.5s")
	}
	return job, nil
}

func readChoice[Choice ~string](c *cli.Context, flag string, value *Choice, choices ...Choice) error {
	*value = Choice(c.String(flag))
	if *value != "" && !slices.Contains(choices, *value) {
		return fmt.Errorf("--%s takes %s, not %q", flag, profile.Join(choices), *value)
	}
	return nil
}

func readParsed[Value any](c *cli.Context, flag string, value *Value, parse func(string) (Value, error)) (err error) {
	if c.String(flag) == "" {
		return nil
	}
	if *value, err = parse(c.String(flag)); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

func parseThreshold(text string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if inRange := percent >= 0 && percent <= 100; err != nil || !inRange {
		return 0, fmt.Errorf("%q is not a percentage from 0 to 100, such as 0.5%%", text)
	}
	return percent, nil
}

func (job *profileJob) run(ctx context.Context, con *console) error {
	p, err := job.build(ctx)
	if errors.Is(err, profile.ErrNoData) {
		return withExit(exitBadTrace, err)
	} else if err != nil {
		return withExit(exitUsage, err)
	}
	job.view.ByTotal = job.order == "total" || job.order == "" && p.RanksByTotal()
	write := func(w io.Writer) error { return p.Write(ctx, w, job.format, job.view) }
	if job.output == "" || job.output == "-" {
		if remarks := p.Remarks(); len(remarks) > 0 && !job.format.ShowsRemarks() {
			con.notef("%s", strings.Join(remarks, "\n"))
		}
		return write(con.stdout)
	}
	if err := atomicfile.WriteWhole(job.output, write); err != nil { // Graphviz can take minutes
		return err
	}
	con.notef("%s\nWrote %s (%s).", strings.Join(p.Heading(), "\n"), job.output, job.format)
	return nil
}

func (job *profileJob) checkOutput(c *cli.Context, con *console) error {
	if job.output != "" && job.output != "-" {
		return guardOutputs(c, "output")
	}
	if isTerminal(con.stdout) && slices.Contains([]profile.Format{profile.FormatPprof, profile.FormatSVG, profile.FormatFlameGraph}, job.format) {
		return usagef("the %s format is not for reading in a terminal; name a file with -o", job.format)
	}
	return nil
}

func (job *profileJob) build(ctx context.Context) (*profile.Profile, error) {
	t, err := job.load(ctx, job.path)
	if err != nil {
		return nil, err
	}
	var p *profile.Profile
	if job.basePath == "" {
		p, err = profile.Build(t, job.options)
	} else {
		var base *trace.Trace
		if base, err = job.load(ctx, job.basePath); err != nil {
			return nil, err
		}
		p, err = profile.Difference(t, base, job.options, cmp.Or(job.baseMapping, job.options.Mapping))
	}
	if err != nil {
		return nil, err
	}
	p.Scope = strings.TrimSuffix(job.files()+"; "+p.Scope, "; ")
	if err := p.Focus(job.roots, job.leaves); err != nil {
		return nil, err
	}
	if err := p.Hide(job.hidden); err != nil {
		return nil, err
	}
	p.Group(job.grouping)
	return p, nil
}

// files names the traces, without their folders unless only those tell them apart.
func (job *profileJob) files() string {
	name, baseName := filepath.Base(job.path), filepath.Base(job.basePath)
	switch {
	case job.basePath == "":
		return name
	case name == baseName:
		return job.path + " against " + job.basePath
	}
	return name + " against " + baseName
}

func (job *profileJob) load(ctx context.Context, path string) (*trace.Trace, error) {
	window := trace.Excerpt{From: job.options.From, To: job.options.To}
	return ingest.LoadAround(ctx, path, job.options.TraceOptions(), window)
}
