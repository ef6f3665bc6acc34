package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/presets"
)

func recordCommand(con *console) *cli.Command {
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
  capture --all --preset startup --app com.example --launch cold --runs 10 -o results/
  capture --all --app com.example --launch cold --apk base=a.apk --apk new=b.apk --compile speed --runs 10 -o night/`,
		Flags: slices.Concat(configFlags(), outputFlags(), selectionFlags(), []cli.Flag{reconnectFlag(), demoFlag()}, planFlags(),
			afterCaptureFlags(), setupFlags(), googleFlags()),
		Action: func(c *cli.Context) error { return record(c, con) },
	}
}

func record(c *cli.Context, con *console) error {
	if c.Bool("list") || c.Bool("list-ftrace") {
		return listEvents(c, con)
	}
	job, cfg, request, err := startingJobFromFlags(c, con)
	if err != nil {
		return err
	}
	plan, err := planFromFlags(c, con, cfg, job.Selection.Several())
	if err != nil {
		return err
	}
	plan.Request = results.DescribeRequest(request)
	after, err := prepareSaving(c, con, job, plan, job.Selection.Several() || plan.Runs*len(plan.Builds) > 1 || plan.Resume)
	if err != nil {
		return err
	}
	defer after.release()
	endDemo, err := useDemo(c, con, &job.Selection)
	if err != nil {
		return err
	}
	defer endDemo()
	view := progressOptions{runs: plan.Runs, builds: len(plan.Builds), plain: plan.Command != nil || plan.Before != nil, until: describeEnd(plan), duration: cfg.Duration()}
	return after.present(perform(c, con, job, view, func(ctx context.Context) ([]*farm.Outcome, error) { return job.Record(ctx, plan) }))
}

// startingJobFromFlags reads what record and start have in common.
func startingJobFromFlags(c *cli.Context, con *console) (job *farm.Job, cfg *config.Config, request presets.Request, err error) {
	if job, err = jobFromFlags(c); err != nil {
		return nil, nil, request, err
	}
	if cfg, request, err = configFromFlags(c, con); err != nil {
		return nil, nil, request, err
	}
	if job.Composes = slices.Contains(commaList(c, "preset"), "compose"); job.Composes && len(cfg.Apps()) == 0 {
		return nil, nil, request, usagef("--preset compose switches tracing on inside an app; name one with --app")
	}
	return job, cfg, request, nil
}

func describeEnd(plan *farm.Plan) string {
	switch duration := plan.Config.Duration(); {
	case plan.Command != nil:
		return "until the command ends"
	case duration > 0:
		return "for " + shortDuration(duration) + " (Ctrl-C stops sooner)"
	case plan.Swipes > 0:
		return "for " + units.Count(plan.Swipes, "swipe")
	case plan.Launch != "":
		return fmt.Sprintf("for a %s launch", plan.Launch)
	case plan.Config.HasTriggers():
		return "until a trigger or Ctrl-C"
	}
	return "until Ctrl-C"
}
