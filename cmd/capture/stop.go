package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/record/farm"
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
--leftovers takes only the latter.

  capture stop -o trace.pb
  capture stop --all --id nightly -o results/
  capture stop --all --leftovers --discard`,
		Flags: append(collectingFlags(),
			&cli.BoolFlag{Name: "leftovers", Usage: "take what killed or abandoned commands left, but no live capture start"},
			&cli.BoolFlag{Name: "discard", Usage: "delete the trace from the device instead of saving it"}),
		Before: noArguments,
		Action: func(c *cli.Context) error {
			if c.Bool("leftovers") && c.IsSet("id") {
				return usagef("--leftovers and --id contradict each other; give one")
			}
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

func collect(c *cli.Context, con *console, step func(*farm.Job, context.Context, farm.Choice) ([]*farm.Outcome, error)) error {
	job, err := jobFromFlags(c)
	if err != nil {
		return err
	}
	after, err := prepareSaving(c, con, job, nil, job.Selection.Several() || c.Bool("leftovers"))
	if err != nil {
		return err
	}
	return after.present(perform(c, con, job, progressOptions{},
		func(ctx context.Context) ([]*farm.Outcome, error) { return step(job, ctx, choiceFromFlags(c)) }))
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
		func(ctx context.Context) ([]*farm.Outcome, error) { return job.Discard(ctx, choiceFromFlags(c)) })
	if c.Bool("json") {
		return errors.Join(result.err, result.printJSON(con))
	}
	if len(result.outcomes) == 0 && result.err == nil {
		fmt.Fprintln(con.stdout, nothingLeft)
	}
	for _, o := range result.outcomes {
		if len(o.Errors) == 0 {
			fmt.Fprintf(con.stdout, "Discarded %s on %s\n", o.ID, safetext.Line(o.Target.Name))
		}
	}
	return result.err
}

const nothingLeft = "Found no leftovers."

func choiceFromFlags(c *cli.Context) farm.Choice {
	return farm.Choice{ID: c.String("id"), Leftovers: c.Bool("leftovers")}
}
