package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/farm"
)

// afterCaptureFlags say what happens once a trace is saved.
func afterCaptureFlags() []cli.Flag {
	const category = "Report"
	return slices.Concat(reportFlags(), viewerFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "no-analyze", Category: category, Usage: "only check that the trace is whole and holds what was asked for"},
		&cli.BoolFlag{Name: "open", Category: viewerCategory, Usage: "show the trace in the Perfetto UI"},
	})
}

// analysisFlagNames lists the flags that --no-analyze contradicts.
func analysisFlagNames() []string {
	return []string{"budget", "html", "markdown", "only", "from", "to", "during", "section", "metric"}
}

// saving presents the traces of a job.
type saving struct {
	c        *cli.Context
	con      *console
	job      *farm.Job
	reporter *reporter
	opener   *opener
	// release lets other captures have the output file. The caller must see to it, and may repeat it.
	release func()
}

// prepareSaving reads outputFlags and afterCaptureFlags into the job. All that could be wrong with
// them shows now, rather than after the recording. plan is nil for a command that only collects.
func prepareSaving(c *cli.Context, con *console, job *farm.Job, plan *farm.Plan, several bool) (*saving, error) {
	reporter, err := newReporter(c, con)
	if err != nil {
		return nil, err
	}
	for _, flag := range analysisFlagNames() {
		if c.Bool("no-analyze") && c.IsSet(flag) {
			return nil, usagef("--%s needs the analysis that --no-analyze skips; give one of them", flag)
		}
	}
	for _, flag := range []string{"html", "markdown"} {
		if several && c.IsSet(flag) {
			return nil, usagef("--%s is for one trace; afterwards, run `capture analyze TRACE --%[1]s FILE` on the one you want", flag)
		}
	}
	opener, err := newOpener(c, con)
	if err != nil {
		return nil, err
	}
	opener.analysis = reporter.options
	release, err := chooseOutput(c, con, job, plan, several)
	if err != nil {
		return nil, err
	}
	if err := guardOutputs(c, "html", "markdown", "junit"); err != nil {
		release()
		return nil, err
	}
	job.Strict, job.KeepReports = reporter.strict, !several
	if !c.Bool("no-analyze") {
		job.Topics, job.Analysis, job.SlicesOf = topics.All(), reporter.options, compare.LeadingSlices
	}
	return &saving{c, con, job, reporter, opener, sync.OnceFunc(release)}, nil
}

// present does all that the flags ask for with the traces, and returns every failure.
func (s *saving) present(result jobResult) error {
	s.release()
	err := s.writeUntilInterrupt(result)
	if traces := result.traces(); wantsUI(s.c) && len(traces) > 0 && exitCodeOf(err) != exitAbandoned && !errors.Is(err, errReportInterrupted) {
		ctx, cancel := s.con.untilSignal(s.c.Context)
		defer cancel()
		if err := s.opener.open(ctx, traces); err != nil {
			s.con.warnf("the trace is saved, but was not shown: %v", err)
		}
	}
	return err
}

var errReportInterrupted = errors.New("the report was interrupted")

// writeUntilInterrupt lets Ctrl-C end the program, since a page can be slow to make and a pager may
// never read on. A closed terminal is no reason to leave the files unwritten.
func (s *saving) writeUntilInterrupt(result jobResult) error {
	signals, written := s.con.signals(), make(chan error, 1)
	go func(result jobResult) { written <- s.write(result) }(result)
	for {
		select {
		case err := <-written:
			return err
		case signal := <-signals:
			if signal != syscall.SIGHUP {
				result.addLate(fmt.Errorf("%w; %s saved", errReportInterrupted, units.Count(len(result.traces()), "trace")))
				return result.err
			}
		}
	}
}

// write writes the files and prints the report.
func (s *saving) write(result jobResult) error {
	if path := s.c.String("junit"); path != "" {
		result.addLate(atomicfile.Write(path, func(w io.Writer) error { return farm.WriteJUnit(w, result.outcomes, result.general) }))
	}
	for _, o := range result.outcomes {
		if o.Report != nil {
			result.addLate(s.reporter.writeFiles(o.Report))
		}
	}
	switch {
	case s.reporter.json:
		result.addLate(result.printJSON(s.con))
	case len(result.outcomes) == 0 && result.err == nil:
		fmt.Fprintln(s.con.stdout, nothingLeft)
	case len(result.outcomes) == 0:
	case !s.job.KeepReports:
		result.addLate(printOverview(s.con.stdout, result.outcomes, s.job))
	case result.outcomes[0].Trace != nil:
		result.addLate(s.printOne(result.outcomes[0]))
	}
	return result.err
}

func (s *saving) printOne(o *farm.Outcome) error {
	printSaved(s.con.stdout, o)
	if o.Report == nil {
		if s.job.Topics != nil && o.Trace.Bytes > 0 {
			s.con.warnf("%s", o.NotMeasured["metrics"])
		}
		return report.Verdict(s.con.stdout, o.Trace.Verdict, s.reporter.text)
	}
	fmt.Fprintln(s.con.stdout)
	return report.Text(s.con.stdout, o.Report, s.reporter.text)
}

// addLate notes a failure that came after the captures. Exit 1 would say that no trace was saved.
func (r *jobResult) addLate(err error) {
	if len(r.traces()) > 0 {
		err = withExit(exitPartial, err)
	}
	r.err = errors.Join(r.err, err)
}
