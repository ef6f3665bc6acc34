package main

import (
	"context"
	"errors"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/diagnose/present"
	"github.com/capture/capture/internal/explore/explain"
	"github.com/capture/capture/internal/record/outputs"
)

func explainCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name: "explain", Arguments: "TRACE",
		Summary: "show where the time of a finding, a frame, a slice or a thread went",
		Description: `Prints a tree that follows every wait into the thread that ended it, with the time, the share
and the count of each part. With no flag it is the first finding's; with only a window, the main thread's.

Examples:
   capture explain trace.pb --finding 2
   capture explain trace.pb --frame 1.85s --html frame.html
   capture explain trace.pb --slice 'RV OnBindView' --depth 3
   capture explain trace.pb --thread RenderThread --from 2s --to 2.45s --open`,
	}
	var r explain.Request
	var q questionFlags
	printer, opener := present.Printer{Console: con}, newOpener(con, con.Stderr)
	f := c.Section("What to explain")
	number := f.Int(&r.Finding, "finding", "finding number `N` of the report").AtLeast(1, countsFromOne)
	frame := cli.Parsed(f, &r.Frame, parseMoment, "frame", "the frame at this `TIME`, set against the smooth ones").
		NotEmpty("a time, such as 1.85s")
	slice := f.String(&r.Slice, "slice", "the slices of this `NAME`, merged; * is a wildcard").NotEmpty("the name of a slice")
	thread := f.String(&r.Thread, "thread", "the thread with this `NAME` or id, or main; with --slice, only its slices").
		NotEmpty("a thread's name or id")
	for _, pair := range [][2]*cli.Flag{{number, frame}, {number, slice}, {number, thread}, {frame, slice}, {frame, thread}} {
		pair[0].Contradicts(pair[1])
	}
	q.apps.declare(f, "app a", "look in this `PACKAGE` or process, as in capture analyze; repeatable")
	q.declareWindow(c)
	f = c.Section(reportHeading)
	f.Int(&r.Depth, "depth", "show every part down to `N` levels").Otherwise("the largest parts, in a screen").AtLeast(1, "must be at least 1")
	f.Switch(&printer.JSON, "json", "print JSON instead of text")
	f.String(&printer.HTML, "html", "also write a page with the timeline to `FILE`").Output()
	q.declareOnly(f)
	q.declareReading(f)
	c.Section(viewerHeading).Switch(&r.Opens, "open", "show that moment in the Perfetto UI")
	declareUI(c, opener)
	c.Run = func(ctx context.Context, args []string) error {
		if len(args) != 1 || outputs.IsFolder(args[0]) {
			return exit.Usagef("explain takes one trace, as in capture explain trace.pb --finding 1; capture analyze takes a folder")
		}
		if err := guardOf(c).Check(); err != nil {
			return err
		}
		r.Request, r.Draws = q.Request, printer.HTML != ""
		e, err := explain.File(ctx, args[0], r)
		if err != nil {
			return err
		}
		err = errors.Join(present.WriteFile(con, printer.HTML, e.WriteHTML), present.Failures(e.Report, false))
		if printer.JSON {
			err = errors.Join(err, con.PrintJSON(e.Document(exit.Codes(err))))
		} else {
			err = errors.Join(err, e.WriteText(con.Stdout, printer.TextOptions().Screen))
		}
		if opener.View = &e.View; r.Opens {
			err = errors.Join(err, opener.Open(ctx, args))
		}
		return err
	}
	return c
}
