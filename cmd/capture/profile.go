package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/symbols"
	"github.com/capture/capture/internal/record/outputs"
)

func profileCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name: "profile", Arguments: "TRACE",
		Summary: "turn a trace's call stacks or slices into a table, call graph or flame graph",
		Description: `Profiles the first of these that the trace has: CPU samples, native allocations,
Java allocations, or the nesting of slices.

   capture profile trace.pb
   capture profile trace.pb --process com.example --thread main -o flame.html
   capture profile trace.pb --source slices --root 'Choreographer#doFrame*' -o graph.svg
   capture profile trace.pb --measure allocated-bytes --mapping mapping.txt
   capture profile after.pb --base before.pb`,
	}
	var job profile.Job
	var processes appNames
	var symbolPaths []string
	var rows uint
	measures := slices.Concat(
		profile.SourceCPU.Measures(), profile.SourceNative.Measures(), profile.SourceSlices.Measures())
	groupings := []profile.Grouping{profile.GroupProcess, profile.GroupThread, profile.GroupNone}
	f := c.Main()
	cli.Choice(f, &job.Format, profile.Formats(), "format", "write this `FORMAT`: "+prose.JoinOr(profile.Formats())).
		Otherwise("by the extension of -o, else top")
	f.String(&job.Output, "output o", "write to `FILE` instead of stdout").Output().OwnVariable()
	cli.Choice(f, &job.Source, profile.Sources(), "source", "profile this `SOURCE`: "+prose.JoinOr(profile.Sources())).
		Otherwise("the first that the trace has")
	cli.Choice(f, &job.Measure, measures, "measure", "weigh by this `MEASURE`: samples or off-cpu-time; retained-bytes, "+
		"retained-count, allocated-bytes or allocated-count of a heap; wall-time or cpu-time of slices")
	f.String(&job.BasePath, "base", "show the change from this `TRACE`").File()
	processes.declare(f, "process app", "keep the processes with this `NAME`, package or pid; * is a wildcard")
	f.Strings(&job.Threads, "thread", "keep the threads with this `NAME` or tid; \"main\" is the main thread")
	cli.Parsed(f, &job.From, parseMoment, "from",
		"begin at this `TIME` from the trace's start, such as 1.5s, or at a timestamp in nanoseconds")
	cli.Parsed(f, &job.To, parseMoment, "to", "end at this `TIME`")
	f.Strings(&job.Roots, "root", "keep the functions that match `GLOB` and what they call")
	f.Strings(&job.Leaves, "leaf", "keep the functions that match `GLOB` and what calls them")
	f.Strings(&job.Hidden, "hide",
		"take the functions that match `GLOB` out of the stacks, and give their cost to their callers")
	cli.Parsed(f, &job.View.NodePercent, parseThreshold, "node-threshold",
		"in top, dot and svg, hide functions whose total is under `PERCENT`").
		Default(fmt.Sprint(profile.DefaultNodePercent, "%"))
	cli.Parsed(f, &job.View.EdgePercent, parseThreshold, "edge-threshold",
		"in dot and svg, hide calls under `PERCENT`").Default(fmt.Sprint(profile.DefaultEdgePercent, "%"))
	cli.Choice(f, &job.Order, []string{"self", "total"}, "sort", "sort top by this `COST`: self or total").
		Otherwise("self, or total for a heap")
	f.Uint(&rows, "limit", "show at most this many `ROWS` in top; 0 for all").Default("40")
	cli.Choice(f, &job.Grouping, groupings, "group-by",
		"put a frame above every stack for its `OWNER`: process, thread or none").
		Otherwise("process in a flame graph of several, else none")
	f.Switch(&job.FullNames, "full-names", "keep C++ parameters and template arguments, and the ids in slices' names")
	cli.Parsed(f, &job.Mapping, r8.Load, "mapping", mappingUsage).File()
	cli.Parsed(f, &job.BaseMapping, r8.Load, "base-mapping",
		"the mapping `FILE` for --base, if that is another build").File().Otherwise("--mapping")
	declareSymbols(f, &symbolPaths)
	c.Run = func(ctx context.Context, args []string) (err error) {
		if len(args) != 1 {
			return exit.Usagef("profile takes one trace, as in: capture profile trace.pb; " +
				"to compare two, give the earlier as --base")
		}
		job.Path, job.Processes, job.View.Rows = args[0], processes.all(), int(rows)
		if len(symbolPaths) > 0 {
			if job.Symbols, err = symbols.Open(symbolPaths); err != nil {
				return exit.With(exit.Usage, err)
			}
		}
		if job.Output == "-" {
			job.Output = ""
		} else if err := guardOf(c).Check(outputs.NamedAsTrace); err != nil { // pprof's files end in .pb too
			return err
		}
		return job.Run(ctx, con)
	}
	return c
}

func parsePercent(text string) (percent float64, isValid bool) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	return percent, err == nil && percent >= 0
}

func parseThreshold(text string) (float64, error) {
	percent, isValid := parsePercent(text)
	if !isValid || percent > 100 {
		return 0, fmt.Errorf("%q is not a percentage from 0 to 100, such as 0.5%%", text)
	}
	return percent, nil
}
