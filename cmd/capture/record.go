package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/doctor"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/outcome"
	"github.com/capture/capture/internal/record/progress"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/until"
)

// recordFlags are all that record takes.
type recordFlags struct {
	*saveFlags
	googleFlags
	what           *configFlags
	plan           farm.Plan
	before         string
	warmups, after *cli.Flag
}

func recordCommand(con *console.Console, program *cli.Program) *cli.Command {
	c := &cli.Command{
		Name: "record", Arguments: "[EVENT...] [-- COMMAND...]",
		Summary: "record a trace, save it and explain it (the default command)",
		Description: `Records until Ctrl-C, --time or the end of COMMAND, which runs on this host.
A second Ctrl-C leaves the trace on the device, for capture stop.
Each EVENT is an atrace category or an ftrace group/event; --list and --list-ftrace show the
device's. The other flags of record_android_trace work too.

Examples:
  capture --preset cpu --app com.example -o trace.pb
  capture --app com.example -o trace.pb -- ./gradlew connectedCheck
  capture --app com.example --until anr -o anr.pb
  capture --all --preset startup --app com.example --launch cold --runs 10 -o results/
  capture --all --app com.example --launch cold --apk base=a.apk --apk new=b.apk --compile speed --runs 10 -o night/`,
	}
	r := &recordFlags{saveFlags: newSaveFlags(c, con)}
	job := r.job
	r.what = declareConfig(c, con, &r.apps)
	r.declareUntil(c)
	r.declareOutput()
	job.declareSelection()
	job.declareReconnect()
	job.declareDemo()
	r.declarePlan(c)
	r.declareAfterSaving()
	job.declareSetup(c)
	r.declareGoogles(c, r.openFlag)
	c.Vet = func() error { return checkEvents(c.Operands, program.Names()) }
	c.Run = func(ctx context.Context, _ []string) error {
		if r.list || r.listFtrace {
			return job.withOneDevice(con, "--list and --list-ftrace ask one device", func() error {
				return doctor.PrintEvents(ctx, con.Stdout, job.Selection, r.listFtrace)
			})
		}
		return r.record(ctx, con)
	}
	return c
}

func (r *recordFlags) declareUntil(c *cli.Command) {
	f := c.Section("Wait for a bug")
	f.Each("until", "keep a ring, and save it after `EVENT`: anr, crash, freeze, log=PATTERN or trigger=NAME; repeatable",
		func(text string) error {
			condition, err := until.Parse(text)
			if r.what.Until = append(r.what.Until, condition); err != nil {
				return fmt.Errorf("--until %w", err)
			}
			return nil
		}).NotEmpty("an event").Offering(cli.Words("anr", "crash", "freeze", "log=", "trigger=")).
		Summary("record until an anr, crash or freeze")
	r.after = f.Duration(&r.what.After, "after", "go on for `DURATION` after the event, up to 5m").
		Default(units.Short(until.DefaultAfter)).AtLeast(0, "cannot be negative")
}

// declarePlan declares what a recording does to the app, and how often.
func (r *recordFlags) declarePlan(c *cli.Command) {
	p, f := &r.plan, c.Section("Launch and repeat")
	cli.Choice(f, &p.Launch, []launch.Type{launch.Cold, launch.Warm, launch.Hot}, "launch", "start the first --app "+
		"once tracing is live, and stop soon after its first frame; `TYPE` is cold, warm or hot").
		Refusing("--launch is %s, not %q").Summary("start the app cold, warm or hot")
	f.String(&p.Activity, "activity", "launch the activity `NAME`").Otherwise("the launcher's")
	f.Int(&p.Swipes, "scroll", "swipe up `N` times while recording, and then stop")
	f.String(&r.before, "before", "run the shell command `COMMAND` on this host before each run, unrecorded").
		NotEmpty("a value")
	f.Int(&p.Runs, "runs", "record `N` times on each device").Default("1")
	r.warmups = f.Int(&p.Warmups, "warmup", "first launch the app, or else run COMMAND, `N` times unrecorded").
		Otherwise("1 with --launch and --runs or --apk, else 0")
	f.Duration(&p.Cooldown, "cooldown", "rest for `DURATION` between runs").Default("2s")
	f.Each("label", "keep `KEY=VALUE` in the manifest, such as commit=abc or scenario=scroll; repeatable", p.AddLabel)
	f.Switch(&p.Resume, "resume", "record only the runs that the result folder lacks")

	f = c.Section("A fair measurement")
	f.Each("apk", "first install `[NAME=]FILE`, or a folder of splits; "+
		"builds with different names take turns, and go to OUTPUT/NAME", p.AddAPK).File()
	f.Switch(&p.Uninstall, "reinstall", "uninstall before each install, which erases the app's data")
	cli.Choice(f, &p.Compile, install.Modes(), "compile", "compile the app as `MODE`: "+prose.JoinOr(install.Modes())).
		NotEmpty("a value").Refusing("--compile is %s, not %q")
	cli.Parsed(f, &p.CoolTo, parseThermalStatus, "cool-to",
		"before each run, wait for the thermal `STATUS`: none, light or moderate").
		NotEmpty("a value").Offering(cli.Words(probe.ThermalNames()...))
	f.Duration(&p.CoolLimit, "cool-limit", "give up on a device that is still hot after `DURATION`").Default("10m")
	f.Duration(&p.Wait, "wait", "wait up to `DURATION` for a device that another job holds")
}

func parseThermalStatus(text string) (*probe.ThermalStatus, error) {
	status, err := probe.ParseThermalStatus(text)
	return &status, err
}

func (r *recordFlags) record(ctx context.Context, con *console.Console) (err error) {
	job, plan, events := r.job, &r.plan, r.command.Operands
	r.what.Events, r.what.OnlyEvents = append(r.what.Events, events...), len(events) > 0
	r.open = (r.open || r.noOpenBrowser) && !r.noOpen
	r.opener.NoBrowser = r.opener.NoBrowser || r.noOpenBrowser
	if r.after.IsGiven() && len(r.what.Until) == 0 {
		return exit.Usagef("--after needs --until")
	}
	r.what.Stacks = !r.measures()
	if plan.Config, err = job.settleStart(con, r.what); err != nil {
		return err
	}
	if err := r.settlePlan(con); err != nil {
		return exit.With(exit.Usage, err)
	}
	guard := guardOf(r.command)
	guard.PresetDir = r.what.UserDir
	isSeveral := job.Selection.Several() || plan.Runs*len(plan.Builds) > 1 || plan.Resume
	if err := r.prepare(guard, plan, isSeveral); err != nil {
		return err
	}
	defer r.saver.Release()
	view := progress.Options{
		Runs: plan.Runs, Builds: len(plan.Builds), Until: plan.Until(), Duration: plan.Config.Duration(),
		Plain: plan.Command != nil || plan.Before != nil,
	}
	return job.withDevices(con, func() error {
		return r.present(ctx, outcome.Run(ctx, con, &job.Job, view, (*farm.Job).Record, plan))
	})
}

// measures reports whether the figures are to be compared or judged, which sampling would shift.
func (r *recordFlags) measures() bool {
	p := &r.plan
	isSeveral := r.job.Selection.Several() || p.Runs > 1 || len(p.Builds) > 1 || p.Resume
	return isSeveral || outcome.NamesFolder(r.job.Output) || len(r.Budgets) > 0
}

func (r *recordFlags) settlePlan(con *console.Console) error {
	p := &r.plan
	p.Request = results.DescribeRequest(r.what.Request)
	if p.Launch != "" && p.Activity == "" && len(r.apps) > 0 {
		_, p.Activity = splitApp(r.apps[0])
	}
	if r.before != "" {
		p.Before = &farm.Command{Args: []string{"sh", "-c", r.before}, Stdout: con.Stderr, Stderr: con.Stderr}
		if runtime.GOOS == "windows" {
			p.Before.Args = []string{"powershell", "-NoProfile", "-Command", r.before}
		}
	}
	if args := r.command.Rest; len(args) > 0 {
		if _, err := exec.LookPath(args[0]); err != nil {
			return fmt.Errorf("cannot run the command after --: %w", err)
		}
		p.Command = &farm.Command{Args: args, Stdout: con.Stdout, Stderr: con.Stderr}
		if r.printer.JSON {
			p.Command.Stdout = con.Stderr
		}
		if !r.job.Selection.Several() {
			p.Command.Stdin = con.Stdin
		}
	}
	return p.Settle(r.warmups.IsGiven())
}
