package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/config"
	"github.com/capture/capture/presets"
)

// configFlags are the flags that say what to record.
func configFlags() []cli.Flag {
	const category = "What to record"
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "preset", Aliases: []string{"p"}, Category: category, DefaultText: "cpu,apps,frames",
			Usage: "record the preset `NAME`; repeat, or use commas; see capture presets"},
		&cli.StringSliceFlag{Name: "app", Aliases: []string{"a"}, Category: category,
			Usage: "trace and explain `PACKAGE`, with its sub-processes; repeatable"},
		&cli.StringSliceFlag{Name: "event", Aliases: []string{"e"}, Category: category,
			Usage: "add the atrace category or ftrace group/event `NAME`; repeatable"},
		&cli.StringFlag{Name: "config", Aliases: []string{"c"}, Category: category, TakesFile: true,
			Usage: "start from the TraceConfig in `FILE`, text or binary; - is stdin"},
		&cli.StringFlag{Name: "time", Aliases: []string{"t"}, Category: category,
			Usage: "record for `DURATION`, such as 10s or 2m; overrides the config's"},
		&cli.StringFlag{Name: "buffer", Aliases: []string{"b"}, Category: category,
			Usage: "make the main buffer `SIZE`, such as 64mb"},
		&cli.BoolFlag{Name: "ring", Category: category,
			Usage: "keep only the newest buffer-full, instead of streaming to a file on the device"},
		presetDirFlag(category),
	}
}

func presetDirFlag(category string) cli.Flag {
	return &cli.StringFlag{Name: "preset-dir", Category: category, TakesFile: true, DefaultText: "capture/presets in your config folder",
		Usage: "read your own presets from `FOLDER`"}
}

// presetDir returns the folder of the user's presets. One that is named must exist.
func presetDir(c *cli.Context) (string, error) {
	dir := c.String("preset-dir")
	if dir == "" {
		return presets.DefaultUserDir(), nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", usagef("--preset-dir: %s is not a folder", dir)
	}
	return dir, nil
}

// configFromFlags builds the config that configFlags describe, and prints its warnings.
func configFromFlags(c *cli.Context, con *console) (*config.Config, presets.Request, error) {
	request, err := requestFromFlags(c, con)
	if err != nil {
		return nil, request, withExit(exitUsage, err)
	}
	built, err := presets.Build(request)
	if err != nil {
		return nil, request, withExit(exitUsage, err)
	}
	for _, warning := range built.Warnings() {
		con.warnf("%s", warning)
	}
	return built, request, nil
}

func requestFromFlags(c *cli.Context, con *console) (presets.Request, error) {
	request := presets.Request{Presets: commaList(c, "preset"), Apps: appList(c, "app"), Events: commaList(c, "event"), Ring: c.Bool("ring")}
	if plain := c.StringSlice(plainEventFlag); len(plain) > 0 {
		request.Events, request.OnlyEvents = append(request.Events, plain...), true
	}
	// In a script, an empty value is an unset variable; the default would record something else.
	for _, flag := range []string{"preset", "app", "event"} {
		if len(c.StringSlice(flag)) > 0 && len(commaList(c, flag)) == 0 {
			return request, fmt.Errorf("--%s is empty; give it a name", flag)
		}
	}
	var err error
	if request.UserDir, err = presetDir(c); err != nil {
		return request, err
	}
	if c.IsSet("time") {
		if request.Duration, err = parseRecordingTime(c.String("time")); err != nil {
			return request, err
		}
	}
	if c.IsSet("buffer") {
		if request.BufferBytes, err = parseBufferSize(c.String("buffer")); err != nil {
			return request, err
		}
	}
	if c.IsSet("config") {
		request.Config, err = readConfig(c.String("config"), con)
	}
	return request, err
}

func readConfig(path string, con *console) (*config.Config, error) {
	if path == "-" {
		return config.Read("stdin", con.stdin)
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the config %q: %w", path, pathErr.Err)
	}
	defer file.Close()
	return config.Read(path, file)
}

func parseRecordingTime(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("--time %q is not a number with a unit, such as 500ms, 10s, 2m or 1h30m", text)
	}
	if duration <= 0 {
		return 0, fmt.Errorf("--time %s must be above zero; leave it out to record until stopped", text)
	}
	return duration, nil
}

// parseBufferSize counts in powers of 1024 whatever the spelling, as perfetto's own -b does.
func parseBufferSize(text string) (int64, error) {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	units := map[string]float64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
	unit := units[strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text[len(number):]), "b"), "i")]
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || unit == 0 || amount <= 0 {
		return 0, fmt.Errorf("--buffer %q is not a size above zero with a unit, such as 512kb, 64mb or 1gb", text)
	}
	return int64(math.Ceil(min(amount*unit, 1<<62))), nil
}
