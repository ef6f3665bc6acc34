package viewer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// MaxTabs keeps a farm's worth of traces from swamping the browser.
	MaxTabs = 8
	// maxBytesToAim is the size from which finding the worst moment costs more than it saves.
	maxBytesToAim = 2 << 30
)

// Opener shows traces at their findings, and tells the user where they are.
type Opener struct {
	*console.Console
	Options
	Analysis analysis.Options
	// Finding is 0 for the worst, if there is one.
	Finding int
	// View, if not nil, is the moment to show instead of a finding.
	View                  *View
	ShowReport, NoBrowser bool
	// Addresses is where they are printed.
	Addresses io.Writer
	// FindProcessor returns the path of trace_processor.
	FindProcessor func() (string, error)
}

// Open returns when the browser has the traces or at Ctrl-C, which is no error.
func (o *Opener) Open(ctx context.Context, paths []string) error {
	ctx, cancel := o.UntilSignal(ctx)
	defer cancel()
	if len(paths) > MaxTabs {
		o.Warnf("opening the first %d of %d traces; capture open shows others", MaxTabs, len(paths))
		paths = paths[:MaxTabs]
	}
	if err := o.serve(ctx, paths); ctx.Err() == nil {
		return err
	}
	return nil
}

func (o *Opener) serve(ctx context.Context, paths []string) (err error) {
	scratch, err := os.MkdirTemp("", "capture-open-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	traces := make([]Trace, len(paths))
	for i, path := range paths {
		if traces[i], err = o.prepare(ctx, path, filepath.Join(scratch, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	if o.Processor != "" {
		o.Notef("Waiting for trace_processor to load the trace")
	}
	session, err := Start(ctx, traces, o.Options)
	if err != nil {
		return err
	}
	defer session.Close()
	o.show(session)
	err = session.Wait(ctx)
	if errors.Is(err, ErrNotFetched) {
		return fmt.Errorf("%w; run capture open again, with --ui-route page if the UI showed an error", err)
	}
	if err == nil && ctx.Err() == nil && !session.Stays() {
		o.Notef("The browser has %s.", units.Count(len(paths), "trace"))
	}
	return err
}

// fileOf returns what to give the UI. A trace in a container is unpacked to scratch, since the UI knows few of
// those, and cannot choose from an archive.
func fileOf(ctx context.Context, path, scratch string) (Trace, fs.FileInfo, error) {
	file, _ := ingest.SplitPath(path)
	info, err := os.Stat(file)
	if err != nil {
		return Trace{}, nil, exit.Usagef("cannot open %s: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return Trace{}, nil, exit.Usagef("cannot open %s: it is not a file; name a trace", path)
	}
	name, err := ingest.Unpack(ctx, path, scratch)
	if err != nil || name == "" {
		return Trace{Path: file}, info, exit.UsageIf[*ingest.InputError](err)
	}
	info, err = os.Stat(scratch)
	return Trace{Path: scratch, Name: name}, info, err
}

// prepare checks that a trace can be shown, and finds the moment to show.
func (o *Opener) prepare(ctx context.Context, path, scratch string) (Trace, error) {
	plain, info, err := fileOf(ctx, path, scratch)
	if err != nil {
		return plain, err
	}
	viaProcessor := o.Route.NeedsProcessor(info.Size())
	if viaProcessor {
		o.Processor, err = o.FindProcessor()
	}
	if err != nil && o.Route == RouteAuto {
		const tooLarge = "%s is %s, too much for a browser tab (--ui-route page tries anyway): %w"
		return plain, fmt.Errorf(tooLarge, path, units.Bytes(info.Size()), err)
	} else if err != nil {
		return plain, err
	}
	if o.View != nil {
		plain.Opening = *o.View
		return plain, nil
	}
	needsFindings := o.ShowReport || o.Finding > 0
	if info.Size() >= maxBytesToAim && !needsFindings {
		return plain, nil
	}
	aimed, err := o.aim(ctx, path, plain)
	if _, unreadable := errors.AsType[*ingest.InputError](err); unreadable {
		if needsFindings || !viaProcessor && ingest.IsNoTrace(err) {
			return plain, exit.With(exit.Usage, err)
		}
		// The UI reads more formats than we do, and larger traces.
		o.Warnf("opening it without findings: %v", err)
		return plain, nil
	}
	return aimed, err
}

func (o *Opener) aim(ctx context.Context, path string, aimed Trace) (Trace, error) {
	options := o.Analysis
	options.Inspect = func(s *analysis.Scope, r *analysis.Report) {
		aimed.Opening, aimed.Findings = Views(s, r)
		if o.ShowReport {
			timeline.Draw(s, r)
		}
	}
	r, err := topics.All().AnalyzeFile(ctx, path, options)
	if err != nil {
		return aimed, err
	}
	if r.Trace.Format == trace.StackDumpFormat {
		return aimed, exit.Usagef("%s is a stack dump, which the Perfetto UI cannot show; use capture analyze, with --html for a page", path)
	}
	if r.WindowFault != nil {
		o.Warnf("%s opens whole, and without findings: %v", path, r.WindowFault)
	}
	if o.Finding > len(r.Findings) {
		return aimed, exit.Usagef("--finding %d: %s has %s; capture analyze --verbose lists them",
			o.Finding, path, units.Count(len(r.Findings), "finding"))
	}
	if o.ShowReport {
		aimed.WriteReport = func(w io.Writer, links []string) error { return report.HTML(w, r, links) }
	} else if number := max(o.Finding, 1); len(r.Findings) > 0 {
		aimed.Opening = aimed.Findings[number-1]
		o.Notef("%s, finding %d: %s", filepath.Base(path), number, r.Findings[number-1].Summary)
	}
	return aimed, nil
}

// show tells the user where the traces are, and sends their browser there.
func (o *Opener) show(session *Session) {
	tunnel := TunnelCommand(session.Ports())
	// Editors that work over SSH set BROWSER to reach the user's own machine.
	useBrowser := !o.NoBrowser && (tunnel == "" || os.Getenv("BROWSER") != "")
	if tunnel != "" {
		o.Notef("This is an SSH session. On your own machine, run:\n  %s", tunnel)
	}
	o.Notef("Open this in a browser, if it does not open by itself:")
	for _, tab := range session.Tabs() {
		address := tab.Address
		if console.IsTerminal(o.Addresses) {
			address = tab.Short
		}
		fmt.Fprintln(o.Addresses, address)
		if tab.Fallback != "" {
			o.Notef("If the browser keeps the UI from fetching the trace, use %s", tab.Fallback)
		}
		if tab.Advice != "" {
			o.Notef("%s", tab.Advice)
		}
		if useBrowser {
			go func() { _ = session.OpenBrowser(address) }() // without a browser, the printed address serves
		}
	}
	if session.Stays() {
		o.Notef("Serving; press Ctrl-C when you are done.")
	} else {
		o.Notef("Waiting for the browser; Ctrl-C gives up.")
	}
}
