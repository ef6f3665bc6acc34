package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/presets"
)

func configCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "config",
		Summary: "print the TraceConfig that the flags describe; needs no device",
		Stray:   "config takes no arguments, but got %q; a preset goes after --preset, a file after --config",
		Description: `Prints a text proto that perfetto --txt and capture --config both read.
A capture also fits it to the device; --sdk shows that for an API level.

   capture config --preset cpu,memory --app com.example --time 10s
   capture config --config config.pbtx --preset gc
   capture config --preset callstacks --app com.example --sdk 30`,
	}
	what := declareConfig(c, con, new(appNames))
	device := config.Device{DebugBuild: true}
	sdk := c.Main().Int(&device.APILevel, "sdk", "fit the config to a userdebug device of API `LEVEL`").
		Otherwise("none")
	c.Run = func(context.Context, []string) error {
		built, err := what.build(con)
		if err != nil {
			return err
		}
		if sdk.IsGiven() {
			var omissions []config.Omission
			if built, omissions, err = built.Fit(device, config.Session{}); err != nil {
				return exit.With(exit.Usage, err)
			}
			warnOf(con, built.Warnings())
			warnOf(con, omissions)
		}
		_, err = io.WriteString(con.Stdout, built.Text())
		return err
	}
	return c
}

func warnOf[Warning any](con *console.Console, warnings []Warning) {
	for _, warning := range warnings {
		con.Warnf("%v", warning)
	}
}

// configFlags say what to record.
type configFlags struct {
	presets.Request
	apps *appNames
}

func declareConfig(c *cli.Command, con *console.Console, apps *appNames) *configFlags {
	r, f := &configFlags{apps: apps}, c.Section("What to record")
	f.Strings(&r.Presets, "preset p", "record the preset `NAME`, or add +NAME to the defaults; repeatable; see capture presets").
		Commas().NotEmpty("a name").Otherwise("cpu,apps,frames").Offering(presetOffers).
		Summary("what to record; see capture presets")
	f.Strings(&r.Without, "without", "leave out the preset `NAME`; callstacks turns off the sampling of a single capture").
		Commas().NotEmpty("a name").Offering(presetOffers)
	apps.declare(f, "app a", "trace and explain `PACKAGE`, with its sub-processes; '*' is every app's sections; repeatable").
		NotEmpty("a name").Summary("the app to trace and explain")
	f.Strings(&r.Events, "event e", "add the atrace category or ftrace group/event `NAME`; repeatable").
		Commas().NotEmpty("a name")
	f.Func("config c", "start from the TraceConfig in `FILE`, text or binary; - is stdin", func(path string) error {
		return r.readConfig(path, con.Stdin)
	}).File()
	f.Func("time t", "record for `DURATION`, such as 10s or 2m, up to 7 days; overrides the config's", r.setTime).
		Summary("how long, such as 10s; otherwise until Ctrl-C")
	f.Func("buffer b", "make the main buffer `SIZE`, such as 64mb, and under 4gb", r.setBuffer)
	f.Switch(&r.Ring, "ring", "keep only the newest buffer-full, instead of streaming to a file on the device")
	declarePresetDir(f, &r.UserDir)
	return r
}

// build makes the config, and prints its warnings.
func (r *configFlags) build(con *console.Console) (*config.Config, error) {
	r.Apps = r.apps.all()
	built, err := presets.Build(r.Request)
	if err == nil {
		warnOf(con, built.Warnings())
	}
	return built, exit.With(exit.Usage, err)
}

func (r *configFlags) readConfig(path string, stdin io.Reader) (err error) {
	if path == "-" {
		r.Config, err = config.Read("stdin", stdin)
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the config %q: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	r.Config, err = config.Read(path, file)
	return err
}

func (r *configFlags) setTime(text string) (err error) {
	text = cli.PlainDuration(text)
	if r.Duration, err = time.ParseDuration(text); err != nil {
		return fmt.Errorf("--time %q is not a number with a unit, such as 500ms, 10s, 2m or 1h30m", text)
	}
	if r.Duration <= 0 {
		return fmt.Errorf("--time %s must be above zero; leave it out to record until stopped", text)
	}
	return nil
}

// setBuffer counts in powers of 1024 whatever the spelling, as perfetto's own -b does.
func (r *configFlags) setBuffer(text string) error {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	prefix := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text[len(number):]), "b"), "i")
	unit := map[string]float64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[prefix]
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || unit == 0 || amount <= 0 {
		return fmt.Errorf("--buffer %q is not a size above zero with a unit, such as 512kb, 64mb or 1gb", text)
	}
	r.BufferBytes = int64(math.Ceil(min(amount*unit, 1<<62)))
	return nil
}
