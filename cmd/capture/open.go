package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/explore/viewer"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/record/prebuilt"
)

const (
	viewerCategory = "Viewer"
	// maxTabs keeps a farm's worth of traces from swamping the browser.
	maxTabs = 8
	// maxBytesToAim is the size from which finding the worst moment costs more than it saves.
	maxBytesToAim = 2 << 30
)

func openCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "open",
		Usage:     "show a trace in the Perfetto UI, at its worst finding",
		ArgsUsage: "TRACE...",
		Description: `Serves each trace to the UI from this machine, and ends once the browser has it. Nothing
is uploaded. From 512 MB a trace goes through trace_processor, which runs until Ctrl-C.

Examples:
   capture open trace.pb
   capture open trace.pb --finding 2
   capture open before.pb after.pb
   capture open trace.pb --report`,
		Flags: append(slices.Concat(viewerFlags(), windowFlags()),
			&cli.BoolFlag{Name: "report", Category: viewerCategory, Usage: "show the HTML report, in which each finding links to its moment in the UI"},
			&cli.StringSliceFlag{Name: "app", Aliases: []string{"a"}, Usage: "pin and explain this `PACKAGE`, as in capture analyze; repeatable"},
			&cli.StringFlag{Name: "mapping", TakesFile: true, Usage: "restore the report's Java names from this R8 mapping `FILE`"}),
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 || c.NArg() > maxTabs {
				return usagef("open takes from one to %d traces, as in capture open trace.pb", maxTabs)
			}
			o, err := newOpener(c, con)
			if err != nil {
				return err
			}
			o.addresses, o.showReport = con.stdout, c.Bool("report")
			if o.showReport && o.finding > 0 {
				return usagef("--report links to every finding; leave out --finding")
			}
			if path := c.String("mapping"); path != "" {
				if o.analysis.Mapping, err = r8.Load(path); err != nil {
					return withExit(exitUsage, err)
				}
			}
			ctx, cancel := con.untilSignal(c.Context)
			defer cancel()
			return o.open(ctx, c.Args().Slice())
		},
	}
}

// viewerFlags are those of every command that can open the UI.
func viewerFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "finding", Category: viewerCategory, DefaultText: "the worst", Usage: "open the UI on finding number `N` of the report"},
		&cli.StringFlag{Name: "ui-origin", Aliases: []string{"origin"}, Category: viewerCategory, Value: viewer.DefaultUI, Usage: "use the Perfetto UI at this `URL`"},
		&cli.StringFlag{Name: "ui-route", Category: viewerCategory, Value: string(viewer.RouteAuto),
			Usage: "reach the UI by this `ROUTE`: url (port 9001), page (postMessage) or trace_processor"},
		&cli.DurationFlag{Name: "ui-wait", Category: viewerCategory, Value: 30 * time.Minute, Usage: "give up after this `TIME` without a request from the browser"},
		&cli.BoolFlag{Name: "no-browser", Category: viewerCategory, Usage: "only print the UI's address"},
	}
}

// opener shows traces as viewerFlags ask.
type opener struct {
	con      *console
	options  viewer.Options
	analysis analysis.Options
	// finding is 0 for the worst, if there is one.
	finding               int
	showReport, noBrowser bool
	// addresses is where they are printed: stderr, unless they are the command's result.
	addresses io.Writer
}

// newOpener reads --app, windowFlags and viewerFlags. Call it before recording: its errors are the user's.
func newOpener(c *cli.Context, con *console) (*opener, error) {
	o := &opener{con: con, addresses: con.stderr, finding: c.Int("finding"), noBrowser: c.Bool("no-browser") || c.Bool("no-open-browser"),
		analysis: analysis.Options{Apps: namedApps(c)}, options: viewer.Options{Timeout: c.Duration("ui-wait")}}
	var err error
	if o.analysis.Window, err = windowFromFlags(c); err != nil {
		return nil, err
	}
	if o.options.UI, err = viewer.ParseUI(c.String("ui-origin")); err != nil {
		return nil, usagef("--ui-origin: %w", err)
	}
	if o.options.Route, err = viewer.ParseRoute(c.String("ui-route")); err != nil {
		return nil, usagef("--ui-route: %w", err)
	}
	if c.IsSet("finding") && o.finding < 1 {
		return nil, usagef("--finding counts from 1, as capture analyze does")
	}
	if o.options.Timeout <= 0 {
		return nil, usagef("--ui-wait must be above zero, such as 5m")
	}
	return o, nil
}

// open returns when the browser has the traces or ctx ends; the end of ctx is no error.
func (o *opener) open(ctx context.Context, paths []string) error {
	if len(paths) > maxTabs {
		o.con.warnf("opening the first %d of %d traces; capture open shows others", maxTabs, len(paths))
		paths = paths[:maxTabs]
	}
	session, err := o.start(ctx, paths)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	defer session.Close()
	o.show(session)
	err = session.Wait(ctx)
	if errors.Is(err, viewer.ErrNotFetched) {
		return fmt.Errorf("%w; run capture open again, with --ui-route page if the UI showed an error", err)
	}
	if err == nil && ctx.Err() == nil && !session.Stays() {
		o.con.notef("The browser has %s.", units.Count(len(paths), "trace"))
	}
	return err
}

func (o *opener) start(ctx context.Context, paths []string) (*viewer.Session, error) {
	var traces []viewer.Trace
	for _, path := range paths {
		prepared, err := o.prepare(ctx, path)
		if err != nil {
			return nil, err
		}
		traces = append(traces, prepared)
	}
	if o.options.Processor != "" {
		o.con.notef("Waiting for trace_processor to load the trace")
	}
	return viewer.Start(ctx, traces, o.options)
}

// prepare checks that a trace can be shown, and finds the moment to show.
func (o *opener) prepare(ctx context.Context, path string) (viewer.Trace, error) {
	plain := viewer.Trace{Path: path}
	if archive, entry := ingest.SplitPath(path); entry != "" {
		return plain, usagef("the UI is given whole files; unpack %s from %s", entry, archive)
	}
	info, err := os.Stat(path)
	if err != nil {
		return plain, usagef("cannot open %s: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return plain, usagef("cannot open %s: it is not a file; name a trace", path)
	}
	viaProcessor := o.options.Route.NeedsProcessor(info.Size())
	if viaProcessor {
		if o.options.Processor, err = prebuilt.Find(prebuilt.TraceProcessor, prebuilt.HostPlatform()); err != nil {
			if o.options.Route == viewer.RouteAuto {
				err = fmt.Errorf("%s is %s, too much for a browser tab (--ui-route page tries anyway): %w", path, units.Bytes(info.Size()), err)
			}
			return plain, err
		}
	}
	needsFindings := o.showReport || o.finding > 0
	if info.Size() >= maxBytesToAim && !needsFindings {
		return plain, nil
	}
	aimed, err := o.aim(ctx, path)
	if _, unreadable := errors.AsType[*ingest.InputError](err); unreadable {
		if !viaProcessor || needsFindings {
			return plain, withExit(exitUsage, err)
		}
		// trace_processor reads more formats than we do, and larger traces.
		o.con.warnf("opening it without findings: %v", err)
		return plain, nil
	}
	return aimed, err
}

func (o *opener) aim(ctx context.Context, path string) (viewer.Trace, error) {
	aimed := viewer.Trace{Path: path}
	options := o.analysis
	options.Inspect = func(s *analysis.Scope, r *analysis.Report) {
		aimed.Opening, aimed.Findings = viewer.Views(s, r)
		if o.showReport {
			timeline.Draw(s, r)
		}
	}
	r, err := topics.All().AnalyzeFile(ctx, path, options)
	if err != nil {
		return aimed, err
	}
	if r.WindowFault != nil {
		o.con.warnf("%s opens whole, and without findings: %v", path, r.WindowFault)
	}
	if o.finding > len(r.Findings) {
		return aimed, usagef("--finding %d: %s has %s; capture analyze --verbose lists them", o.finding, path, units.Count(len(r.Findings), "finding"))
	}
	if o.showReport {
		aimed.WriteReport = func(w io.Writer, links []string) error { return report.HTML(w, r, links) }
	} else if number := max(o.finding, 1); len(r.Findings) > 0 {
		aimed.Opening = aimed.Findings[number-1]
		o.con.notef("%s, finding %d: %s", filepath.Base(path), number, r.Findings[number-1].Summary)
	}
	return aimed, nil
}

// show tells the user where the traces are, and sends their browser there.
func (o *opener) show(session *viewer.Session) {
	tunnel := viewer.TunnelCommand(session.Ports())
	// Editors that work over SSH set BROWSER to reach the user's own machine.
	useBrowser := !o.noBrowser && (tunnel == "" || os.Getenv("BROWSER") != "")
	if tunnel != "" {
		o.con.notef("This is an SSH session. On your own machine, run:\n  %s", tunnel)
	}
	o.con.notef("Open this in a browser, if it does not open by itself:")
	for _, tab := range session.Tabs() {
		fmt.Fprintln(o.addresses, tab.Address)
		if tab.Fallback != "" {
			o.con.notef("If the browser keeps the UI from fetching the trace, use %s", tab.Fallback)
		}
		if tab.Advice != "" {
			o.con.notef("%s", tab.Advice)
		}
		if useBrowser {
			go func() { _ = session.OpenBrowser(tab.Address) }() // without a browser, the printed address serves
		}
	}
	if session.Stays() {
		o.con.notef("Serving; press Ctrl-C when you are done.")
	} else {
		o.con.notef("Waiting for the browser; Ctrl-C gives up.")
	}
}
