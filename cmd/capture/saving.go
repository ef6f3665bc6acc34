package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/atomicfile"
	"github.com/capture/capture/internal/farm"
	"github.com/capture/capture/internal/report"
	"github.com/capture/capture/internal/results"
)

// afterCaptureFlags say what happens once a trace is saved.
func afterCaptureFlags() []cli.Flag {
	const category = "Report"
	return slices.Concat(reportFlags(), viewerFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "no-analyze", Category: category, Usage: "only check that the trace is whole and holds what was asked for"},
		&cli.BoolFlag{Name: "open", Category: viewerCategory, Usage: "show the trace in the Perfetto UI"},
	})
}

// saving presents the traces of a job.
type saving struct {
	c        *cli.Context
	con      *console
	job      *farm.Job
	reporter *reporter
	opener   *opener
}

// prepareSaving reads outputFlags and afterCaptureFlags into the job. All that could be wrong with
// them shows now, rather than after the recording.
func prepareSaving(c *cli.Context, con *console, job *farm.Job, several bool) (*saving, error) {
	reporter, err := newReporter(c, con)
	if err != nil {
		return nil, err
	}
	for _, flag := range []string{"budget", "html", "only"} {
		if c.Bool("no-analyze") && c.IsSet(flag) {
			return nil, usagef("--%s needs the analysis that --no-analyze skips; give one of them", flag)
		}
	}
	if several && c.IsSet("html") {
		return nil, usagef("--html is for one trace; afterwards, run `capture analyze TRACE --html FILE` on the one you want")
	}
	opener, err := newOpener(c, con)
	if err != nil {
		return nil, err
	}
	opener.analysis = reporter.options
	if err := chooseOutput(c, con, job, several); err != nil {
		return nil, err
	}
	saved := job.File
	if job.Folder != nil {
		saved = filepath.Join(job.Folder.Path(), results.ManifestName)
	}
	if err := cmp.Or(checkExtraOutput(c, "html", saved), checkExtraOutput(c, "junit", saved, c.String("html"))); err != nil {
		return nil, err
	}
	job.Strict, job.KeepReports = reporter.strict, !several
	if !c.Bool("no-analyze") {
		job.Analysis = &reporter.options
	}
	return &saving{c, con, job, reporter, opener}, nil
}

// present writes and prints everything that the flags ask for, and returns every failure.
func (s *saving) present(result jobResult) error {
	if path := s.c.String("junit"); path != "" {
		result.addLate(atomicfile.Write(path, func(w io.Writer) error { return farm.WriteJUnit(w, result.outcomes, result.general) }))
	}
	for _, o := range result.outcomes {
		if o.Report != nil {
			result.addLate(s.reporter.writeHTML(analyzed{o.Loaded, o.Report}))
		}
	}
	switch {
	case s.reporter.json:
		result.addLate(result.printJSON(s.con))
	case len(result.outcomes) == 0:
	case result.several:
		result.addLate(printOverview(s.con.stdout, result.outcomes, s.job.Folder.Path()))
	case result.outcomes[0].Trace != nil:
		result.addLate(s.printOne(result.outcomes[0]))
	}
	if traces := result.traces(); s.c.Bool("open") && len(traces) > 0 && exitCodeOf(result.err) != exitAbandoned {
		ctx, cancel := s.con.untilSignal(s.c.Context)
		defer cancel()
		if err := s.opener.open(ctx, traces); err != nil {
			s.con.warnf("the trace is saved, but was not shown: %v", err)
		}
	}
	return result.err
}

func (s *saving) printOne(o *farm.Outcome) error {
	printSaved(s.con.stdout, o)
	if o.Report == nil {
		if s.job.Analysis != nil && o.Trace.Bytes > 0 {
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
