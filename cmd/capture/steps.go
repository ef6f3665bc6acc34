package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/outcome"
	"github.com/capture/capture/internal/record/progress"
	"github.com/capture/capture/recorder"
)

// The steps of a capture that outlives its command.

func startCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "start",
		Summary: "start a capture, and leave it running on the device",
		Description: `Prints the capture's id. The device may then be unplugged; capture stop collects
the trace, from this host or another.

  capture start --app com.example
  capture start --ring --buffer 64mb --id recorder     # a flight recorder; see capture snapshot`,
	}
	job, what := newJobFlags(c), declareConfig(c, con, new(appNames))
	job.declareSelection()
	job.declareSetup(c)
	job.declareReconnect()
	job.Recorder.ID = strings.ToLower(rand.Text()[:6]) // one for all devices, so that one stop can name them
	c.Main().String(&job.Recorder.ID, "id", "call the capture `ID`").Otherwise("a random one")
	asJSON := declareJSON(c)
	c.Run = func(ctx context.Context, _ []string) error {
		cfg, err := job.settleStart(con, what)
		if err := cmp.Or(err, recorder.ValidateID(job.Recorder.ID)); err != nil {
			return exit.With(exit.Usage, err)
		}
		view := progress.Options{Plain: true, Duration: cfg.Duration()}
		view.Until = "until `capture stop`, or for at most " + units.Short(job.Recorder.MaxDuration)
		if cfg.Duration() > 0 && !cfg.HasTriggers() {
			view.Until = "for " + units.Short(cfg.Duration()) + "; collect it with `capture stop`"
		} else if cfg.Duration() > 0 {
			con.Warnf("a device cannot time a config with triggers, so --time has no effect on start")
		}
		result := outcome.Run(ctx, con, &job.Job, view, (*farm.Job).Start, cfg)
		if *asJSON {
			return result.PrintStatus(con, true)
		}
		if len(result.Succeeded()) > 0 {
			fmt.Fprintln(con.Stdout, job.Recorder.ID)
		}
		return result.Err
	}
	return c
}

func statusCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "status",
		Summary: "list the captures on a device, running or waiting to be collected",
		Description: "Lists captures from any host. " +
			"Asking starts a few processes on the device, which a running trace will show.",
	}
	var id string
	job := newJobFlags(c)
	job.declareSelection()
	c.Main().String(&id, "id", "list only the capture `ID`")
	asJSON := declareJSON(c)
	c.Run = func(ctx context.Context, _ []string) error {
		result := outcome.Run(ctx, con, &job.Job, progress.Options{Quiet: true}, (*farm.Job).Status, id)
		return result.PrintStatus(con, *asJSON)
	}
	return c
}

func snapshotCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "snapshot",
		Summary: "save the recent past of a running --ring capture, without stopping it",
		Description: `Needs Android 14 or later. On older devices, capture stop saves the same data.

  capture start --ring --app com.example
  capture snapshot -o trace.pb`,
	}
	s := declareCollecting(c, con)
	c.Run = func(ctx context.Context, _ []string) error { return s.collect(ctx, (*farm.Job).Snapshot) }
	return c
}

func stopCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "stop",
		Summary: "stop a capture on the device, save it and explain it",
		Description: `Collects what capture start began, or what a killed or abandoned recording left behind.
--leftovers takes only the latter.

  capture stop -o trace.pb
  capture stop --all --id nightly -o results/
  capture stop --all --leftovers --discard`,
	}
	var discard bool
	s, f := declareCollecting(c, con), c.Main()
	f.Switch(&s.choice.Leftovers, "leftovers",
		"take what killed or abandoned commands left, but no live capture start").Contradicts(s.id)
	f.Switch(&discard, "discard", "delete the trace from the device instead of saving it").Contradicts(s.output)
	c.Run = func(ctx context.Context, _ []string) error {
		if !discard {
			return s.collect(ctx, (*farm.Job).Stop)
		}
		result := outcome.Run(ctx, con, &s.job.Job, progress.Options{Quiet: true}, (*farm.Job).Discard, s.choice)
		return result.PrintDiscarded(con, s.printer.JSON)
	}
	return c
}

// declareCollecting declares the flags of snapshot and stop.
func declareCollecting(c *cli.Command, con *console.Console) *saveFlags {
	s := newSaveFlags(c, con)
	s.job.declareSelection()
	s.declareOutput()
	s.declareAfterSaving()
	s.job.declareReconnect()
	s.id = c.Main().String(&s.choice.ID, "id", "take the capture `ID`").
		Otherwise("the only one that no other command is recording")
	return s
}

func (s *saveFlags) collect(ctx context.Context, step outcome.Step[farm.Choice]) error {
	if err := s.prepare(guardOf(s.command), nil, s.job.Selection.Several() || s.choice.Leftovers); err != nil {
		return err
	}
	defer s.saver.Release()
	return s.present(ctx, outcome.Run(ctx, s.printer.Console, &s.job.Job, progress.Options{}, step, s.choice))
}
