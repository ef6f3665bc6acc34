package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/device/launch"
	"github.com/capture/capture/internal/device/probe"
	"github.com/capture/capture/internal/farm"
)

const maxRuns = 10000

func recordCommand(con *console) *cli.Command {
	const repeat = "Launch and repeat"
	return &cli.Command{
		Name:      "record",
		Usage:     "record a trace, save it and explain it (the default command)",
		ArgsUsage: "[EVENT...] [-- COMMAND...]",
		Description: `Records until Ctrl-C, --time or the end of COMMAND, which runs on this host.
A second Ctrl-C leaves the trace on the device, for capture stop.
Each EVENT is an atrace category or an ftrace group/event; --list and --list-ftrace show the
device's. The other flags of record_android_trace work too.

Examples:
  capture --preset cpu --app com.example -o trace.pb
  capture --app com.example -o trace.pb -- ./gradlew connectedCheck
  capture --all --preset startup --app com.example --launch cold --runs 10 -o results/`,
		Flags: slices.Concat(configFlags(), outputFlags(), selectionFlags(), []cli.Flag{
			reconnectFlag(),
			demoFlag(),
			&cli.StringFlag{Name: "launch", Category: repeat,
				Usage: "start the first --app once tracing is live, and stop soon after its first frame; `TYPE` is cold, warm or hot"},
			&cli.StringFlag{Name: "activity", Category: repeat, DefaultText: "the launcher's", Usage: "launch the activity `NAME`"},
			&cli.IntFlag{Name: "runs", Category: repeat, Value: 1, Usage: "record `N` times on each device"},
			&cli.IntFlag{Name: "warmup", Category: repeat, DefaultText: "1 with --launch and --runs, else 0",
				Usage: "first launch the app, or else run COMMAND, `N` times unrecorded"},
			&cli.DurationFlag{Name: "cooldown", Category: repeat, Value: 2 * time.Second, Usage: "rest for `DURATION` between runs"},
		}, afterCaptureFlags(), setupFlags(), googleFlags()),
		Action: func(c *cli.Context) error { return record(c, con) },
	}
}

func record(c *cli.Context, con *console) error {
	if c.Bool("list") || c.Bool("list-ftrace") {
		return listEvents(c, con)
	}
	job, cfg, err := startingJobFromFlags(c, con)
	if err != nil {
		return err
	}
	plan, err := planFromFlags(c, con, cfg, job.Selection.Several())
	if err != nil {
		return err
	}
	after, err := prepareSaving(c, con, job, job.Selection.Several() || plan.Runs > 1)
	if err != nil {
		return err
	}
	defer after.release()
	endDemo, err := useDemo(c, con, &job.Selection)
	if err != nil {
		return err
	}
	defer endDemo()
	view := progressOptions{runs: plan.Runs, plain: plan.Command != nil, until: describeEnd(plan), duration: cfg.Duration()}
	return after.present(perform(c, con, job, view, func(ctx context.Context) ([]*farm.Outcome, error) { return job.Record(ctx, plan) }))
}

// startingJobFromFlags reads what record and start have in common.
func startingJobFromFlags(c *cli.Context, con *console) (*farm.Job, *config.Config, error) {
	job, err := jobFromFlags(c)
	if err != nil {
		return nil, nil, err
	}
	cfg, err := configFromFlags(c, con)
	if err != nil {
		return nil, nil, err
	}
	return job, cfg, nil
}

func planFromFlags(c *cli.Context, con *console, cfg *config.Config, several bool) (farm.Plan, error) {
	plan := farm.Plan{
		Config: cfg, Runs: c.Int("runs"), Warmups: c.Int("warmup"), Cooldown: c.Duration("cooldown"),
		Launch: launch.Type(strings.ToLower(c.String("launch"))), Activity: c.String("activity"),
	}
	if apps := commaList(c, "app"); plan.Launch != "" && plan.Activity == "" && len(apps) > 0 {
		_, plan.Activity = splitApp(apps[0])
	}
	if !c.IsSet("warmup") && plan.Launch != "" && plan.Runs > 1 {
		plan.Warmups = 1
	}
	if args := c.Args().Slice(); len(args) > 0 {
		if _, err := exec.LookPath(args[0]); err != nil {
			return plan, usagef("cannot run the command after --: %w", err)
		}
		plan.Command = &farm.Command{Args: args, Stdout: con.stdout, Stderr: con.stderr}
		if c.Bool("json") {
			plan.Command.Stdout = con.stderr
		}
		if !several {
			plan.Command.Stdin = con.stdin
		}
	}
	if err := checkLaunch(c, plan); err != nil {
		return plan, err
	}
	return plan, checkRepetition(plan)
}

func checkLaunch(c *cli.Context, plan farm.Plan) error {
	switch {
	case !c.IsSet("launch") && plan.Activity != "":
		return usagef("--activity needs --launch")
	case !c.IsSet("launch"):
		return nil
	case !slices.Contains([]launch.Type{launch.Cold, launch.Warm, launch.Hot}, plan.Launch):
		return usagef("--launch is cold, warm or hot, not %q", c.String("launch"))
	case len(plan.Config.Apps()) == 0:
		return usagef("--launch needs --app, to know what to start")
	}
	if _, isPackage := probe.PackageOf(plan.Config.Apps()[0]); !isPackage {
		return usagef("--launch starts the first --app, but %s is not a package's name", plan.Config.Apps()[0])
	}
	return nil
}

func checkRepetition(plan farm.Plan) error {
	acts := plan.Launch != "" || plan.Command != nil
	switch {
	case plan.Runs < 1 || plan.Runs > maxRuns:
		return usagef("--runs must be from 1 to %d", maxRuns)
	case plan.Warmups < 0 || plan.Cooldown < 0:
		return usagef("--warmup and --cooldown cannot be negative")
	case plan.Warmups > 0 && !acts:
		return usagef("--warmup needs --launch or a command after --, or there is nothing to warm up")
	case plan.Runs > 1 && !acts && plan.Config.Duration() == 0 && !plan.Config.HasTriggers():
		return usagef("--runs needs each run to end by itself; add --time, --launch or a command after --")
	}
	return nil
}

func describeEnd(plan farm.Plan) string {
	switch duration := plan.Config.Duration(); {
	case plan.Command != nil:
		return "until the command ends"
	case duration > 0:
		return "for " + shortDuration(duration) + " (Ctrl-C stops sooner)"
	case plan.Launch != "":
		return fmt.Sprintf("for a %s launch", plan.Launch)
	case plan.Config.HasTriggers():
		return "until a trigger or Ctrl-C"
	}
	return "until Ctrl-C"
}
