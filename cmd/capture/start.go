package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/recorder"
)

func startCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "start",
		Usage: "start a capture, and leave it running on the device",
		Description: `Prints the capture's id. The device may then be unplugged; capture stop collects
the trace, from this host or another.

  capture start --app com.example
  capture start --ring --buffer 64mb --id recorder     # a flight recorder; see capture snapshot`,
		Flags: slices.Concat(configFlags(), selectionFlags(), setupFlags(), []cli.Flag{
			reconnectFlag(),
			&cli.StringFlag{Name: "id", DefaultText: "a random one", Usage: "call the capture `ID`"},
			&cli.BoolFlag{Name: "json", Usage: "print JSON"},
		}),
		Before: noArguments,
		Action: func(c *cli.Context) error { return start(c, con) },
	}
}

func start(c *cli.Context, con *console) error {
	job, cfg, _, err := startingJobFromFlags(c, con)
	if err != nil {
		return err
	}
	// One id for all devices, so that one stop can name them.
	job.Recorder.ID = strings.ToLower(rand.Text()[:6])
	if c.IsSet("id") {
		job.Recorder.ID = c.String("id")
	}
	if err := recorder.ValidateID(job.Recorder.ID); err != nil {
		return withExit(exitUsage, err)
	}
	until := "until `capture stop`, or for at most " + shortDuration(job.Recorder.MaxDuration)
	if cfg.Duration() > 0 && !cfg.HasTriggers() {
		until = "for " + shortDuration(cfg.Duration()) + "; collect it with `capture stop`"
	} else if cfg.Duration() > 0 {
		con.warnf("a device cannot time a config with triggers, so --time has no effect on start")
	}
	result := perform(c, con, job, progressOptions{plain: true, until: until, duration: cfg.Duration()},
		func(ctx context.Context) ([]*farm.Outcome, error) { return job.Start(ctx, cfg) })
	if c.Bool("json") {
		return errors.Join(result.err, printStatusJSON(con, result))
	}
	if slices.ContainsFunc(result.outcomes, func(o *farm.Outcome) bool { return len(o.Errors) == 0 }) {
		fmt.Fprintln(con.stdout, job.Recorder.ID)
	}
	return result.err
}
