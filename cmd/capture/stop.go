package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/farm"
	"github.com/capture/capture/internal/safetext"
)

func collectingFlags() []cli.Flag {
	return slices.Concat(selectionFlags(), outputFlags(), afterCaptureFlags(), []cli.Flag{
		reconnectFlag(),
		&cli.StringFlag{Name: "id", DefaultText: "the only one that no other command is recording", Usage: "take the capture `ID`"},
	})
}

func stopCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "stop",
		Usage: "stop a capture on the device, save it and explain it",
		Description: `Collects what capture start began, or what a killed or abandoned recording left behind.

  capture stop -o trace.pb
  capture stop --all --id nightly -o results/`,
		Flags:  append(collectingFlags(), &cli.BoolFlag{Name: "discard", Usage: "delete the trace from the device instead of saving it"}),
		Before: noArguments,
		Action: func(c *cli.Context) error {
			if c.Bool("discard") {
				return discard(c, con)
			}
			return collect(c, con, (*farm.Job).Stop)
		},
	}
}

func snapshotCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "snapshot",
		Usage: "save the recent past of a running --ring capture, without stopping it",
		Description: `Needs Android 14 or later. On older devices, capture stop saves the same data.

  capture start --ring --app com.example
  capture snapshot -o trace.pb`,
		Flags:  collectingFlags(),
		Before: noArguments,
		Action: func(c *cli.Context) error { return collect(c, con, (*farm.Job).Snapshot) },
	}
}

func collect(c *cli.Context, con *console, step func(*farm.Job, context.Context, string) ([]*farm.Outcome, error)) error {
	job, err := jobFromFlags(c)
	if err != nil {
		return err
	}
	after, err := prepareSaving(c, con, job, job.Selection.Several())
	if err != nil {
		return err
	}
	return after.present(perform(c, con, job, progressOptions{},
		func(ctx context.Context) ([]*farm.Outcome, error) { return step(job, ctx, c.String("id")) }))
}

func discard(c *cli.Context, con *console) error {
	if c.IsSet("output") {
		return usagef("--discard and --output contradict each other; give one")
	}
	job, err := jobFromFlags(c)
	if err != nil {
		return err
	}
	result := perform(c, con, job, progressOptions{plain: true, quiet: true},
		func(ctx context.Context) ([]*farm.Outcome, error) { return job.Discard(ctx, c.String("id")) })
	if c.Bool("json") {
		return errors.Join(result.err, result.printJSON(con))
	}
	for _, o := range result.outcomes {
		if len(o.Errors) == 0 {
			fmt.Fprintf(con.stdout, "Discarded %s on %s\n", o.ID, safetext.Line(o.Target.Name))
		}
	}
	return result.err
}
