package main

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
)

const maxSwipes = 1000

// planFlags say what a recording does to the app, and how often.
func planFlags() []cli.Flag {
	const repeat, fair = "Launch and repeat", "A fair measurement"
	return []cli.Flag{
		&cli.StringFlag{Name: "launch", Category: repeat,
			Usage: "start the first --app once tracing is live, and stop soon after its first frame; `TYPE` is cold, warm or hot"},
		&cli.StringFlag{Name: "activity", Category: repeat, DefaultText: "the launcher's", Usage: "launch the activity `NAME`"},
		&cli.IntFlag{Name: "scroll", Category: repeat, Usage: "swipe up `N` times while recording, and then stop"},
		&cli.StringFlag{Name: "before", Category: repeat, Usage: "run the shell command `COMMAND` on this host before each run, unrecorded"},
		&cli.IntFlag{Name: "runs", Category: repeat, Value: 1, Usage: "record `N` times on each device"},
		&cli.IntFlag{Name: "warmup", Category: repeat, DefaultText: "1 with --launch and --runs or --apk, else 0",
			Usage: "first launch the app, or else run COMMAND, `N` times unrecorded"},
		&cli.DurationFlag{Name: "cooldown", Category: repeat, Value: 2 * time.Second, Usage: "rest for `DURATION` between runs"},
		&cli.StringSliceFlag{Name: "label", Category: repeat, Usage: "keep `KEY=VALUE` in the manifest, such as commit=abc or scenario=scroll; repeatable"},
		&cli.BoolFlag{Name: "resume", Category: repeat, Usage: "record only the runs that the result folder lacks"},
		&cli.StringSliceFlag{Name: "apk", Category: fair, TakesFile: true,
			Usage: "first install `[NAME=]FILE`, or a folder of splits; builds with different names take turns, and go to OUTPUT/NAME"},
		&cli.BoolFlag{Name: "reinstall", Category: fair, Usage: "uninstall before each install, which erases the app's data"},
		&cli.StringFlag{Name: "compile", Category: fair, Usage: "compile the app as `MODE`: none, verify, speed-profile or speed"},
		&cli.StringFlag{Name: "cool-to", Category: fair, Usage: "before each run, wait for the thermal `STATUS`: none, light or moderate"},
		&cli.DurationFlag{Name: "cool-limit", Category: fair, Value: 10 * time.Minute, DefaultText: "10m", Usage: "give up on a device that is still hot after `DURATION`"},
		&cli.DurationFlag{Name: "wait", Category: fair, Usage: "wait up to `DURATION` for a device that another job holds"},
	}
}

func planFromFlags(c *cli.Context, con *console, cfg *config.Config, several bool) (plan *farm.Plan, err error) {
	// In a script, an empty value is an unset variable.
	for _, flag := range []string{"before", "compile", "cool-to"} {
		if c.IsSet(flag) && strings.TrimSpace(c.String(flag)) == "" {
			return nil, usagef("--%s is empty; give it a value", flag)
		}
	}
	plan = &farm.Plan{
		Config: cfg, Runs: c.Int("runs"), Warmups: c.Int("warmup"), Cooldown: c.Duration("cooldown"), CoolLimit: c.Duration("cool-limit"),
		Launch: launch.Type(strings.ToLower(c.String("launch"))), Activity: c.String("activity"), Swipes: c.Int("scroll"),
		Compile: install.Mode(strings.ToLower(c.String("compile"))), Uninstall: c.Bool("reinstall"), Resume: c.Bool("resume"), Wait: c.Duration("wait"),
	}
	if apps := commaList(c, "app"); plan.Launch != "" && plan.Activity == "" && len(apps) > 0 {
		_, plan.Activity = splitApp(apps[0])
	}
	if c.IsSet("cool-to") {
		status, err := probe.ParseThermalStatus(c.String("cool-to"))
		if err != nil {
			return nil, usagef("--cool-to: %w", err)
		}
		plan.CoolTo = &status
	}
	if plan.Labels, err = parseLabels(c.StringSlice("label")); err != nil {
		return nil, err
	}
	if plan.Builds, err = readBuilds(c.StringSlice("apk")); err != nil {
		return nil, err
	}
	if !c.IsSet("warmup") && plan.Launch != "" && (plan.Runs > 1 || plan.Installs()) {
		plan.Warmups = 1
	}
	return plan, cmp.Or(readCommands(c, con, plan, several), checkApp(c, plan), checkRepetition(c, plan))
}

func readCommands(c *cli.Context, con *console, plan *farm.Plan, several bool) error {
	if script := c.String("before"); script != "" {
		plan.Before = &farm.Command{Args: []string{"sh", "-c", script}, Stdout: con.stderr, Stderr: con.stderr}
		if runtime.GOOS == "windows" {
			plan.Before.Args = []string{"powershell", "-NoProfile", "-Command", script}
		}
	}
	args := c.Args().Slice()
	if len(args) == 0 {
		return nil
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return usagef("cannot run the command after --: %w", err)
	}
	plan.Command = &farm.Command{Args: args, Stdout: con.stdout, Stderr: con.stderr}
	if c.Bool("json") {
		plan.Command.Stdout = con.stderr
	}
	if !several {
		plan.Command.Stdin = con.stdin
	}
	return nil
}

func parseLabels(texts []string) (labels results.Labels, err error) {
	const maxLabelBytes = 500
	for _, text := range texts {
		key, value, _ := strings.Cut(text, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case !regexp.MustCompile(`^[\pL\d_.-]+$`).MatchString(key) || value == "" || len(text) > maxLabelBytes:
			return nil, usagef("--label %.60q is not KEY=VALUE, such as commit=abc, of at most %d bytes", text, maxLabelBytes)
		case cmp.Or(labels[key], value) != value:
			return nil, usagef("--label gives %s two values", key)
		case labels == nil:
			labels = results.Labels{}
		}
		labels[key] = value
	}
	return labels, nil
}

// readBuilds returns one build without files if there are none to install.
func readBuilds(texts []string) ([]*install.Build, error) {
	var builds []*install.Build
	for _, text := range texts {
		name, path, isNamed := strings.Cut(text, "=")
		if _, err := os.Stat(text); err == nil || !isNamed {
			name, path = "", text
		} else if !regexp.MustCompile(`^[\pL\d][\pL\d_.+-]*$`).MatchString(name) || strings.EqualFold(name, results.ManifestName) {
			return nil, usagef("--apk %s: there is no such file, and %q cannot name a build's folder; use letters, digits, '.', '_' and '-'", text, name)
		}
		// Some file systems would give Base and base one folder.
		i := slices.IndexFunc(builds, func(b *install.Build) bool { return strings.EqualFold(b.Name, name) })
		if i < 0 {
			i, builds = len(builds), append(builds, &install.Build{Name: name})
		}
		if len(builds) > 1 && (name == "" || builds[0].Name == "") {
			return nil, usagef("--apk: name every build or none, as in --apk base=a.apk --apk new=b.apk")
		}
		if err := builds[i].Add(path); err != nil {
			return nil, usagef("--apk %s: %w", text, err)
		}
	}
	if len(builds) == 0 {
		builds = []*install.Build{{}}
	}
	return builds, nil
}

func checkApp(c *cli.Context, plan *farm.Plan) error {
	switch {
	case !c.IsSet("launch") && plan.Activity != "":
		return usagef("--activity needs --launch")
	case c.IsSet("launch") && !slices.Contains([]launch.Type{launch.Cold, launch.Warm, launch.Hot}, plan.Launch):
		return usagef("--launch is cold, warm or hot, not %q", c.String("launch"))
	case plan.Compile != "" && !slices.Contains(install.Modes(), plan.Compile):
		return usagef("--compile is none, verify, speed-profile or speed, not %q", c.String("compile"))
	case plan.Uninstall && !c.IsSet("apk"):
		return usagef("--reinstall needs --apk")
	}
	for _, use := range [][2]string{{"launch", "start"}, {"apk", "install"}, {"compile", "compile"}} {
		if !c.IsSet(use[0]) {
			continue
		}
		if len(plan.Config.Apps()) == 0 {
			return usagef("--%s needs --app, to know what to %s", use[0], use[1])
		}
		if _, isPackage := probe.PackageOf(plan.Config.Apps()[0]); !isPackage {
			return usagef("--%s %ss the first --app, but %s is not a package's name", use[0], use[1], plan.Config.Apps()[0])
		}
	}
	return nil
}

func checkRepetition(c *cli.Context, plan *farm.Plan) error {
	acts := plan.Launch != "" || plan.Command != nil
	switch {
	case plan.Runs < 1 || plan.Runs > results.MaxRuns:
		return usagef("--runs must be from 1 to %d", results.MaxRuns)
	case plan.Swipes < 0 || plan.Swipes > maxSwipes:
		return usagef("--scroll must be from 0 to %d", maxSwipes)
	case plan.Warmups < 0 || plan.Cooldown < 0:
		return usagef("--warmup and --cooldown cannot be negative")
	case plan.Wait < 0 || plan.CoolLimit < 0:
		return usagef("--wait and --cool-limit cannot be negative")
	case plan.Warmups > 0 && !acts:
		return usagef("--warmup needs --launch or a command after --, or there is nothing to warm up")
	case plan.Runs*len(plan.Builds) > 1 && !acts && plan.Swipes == 0 && plan.Config.Duration() == 0 && !plan.Config.HasTriggers():
		return usagef("with --runs or several builds, each run must end by itself; add --time, --launch, --scroll or a command after --")
	case plan.Resume && !c.IsSet("output"):
		return usagef("--resume needs the result folder; give it with -o")
	}
	return nil
}
