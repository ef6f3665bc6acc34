package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/prebuilt"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

const (
	outputCategory = "Where it goes"
	setupCategory  = "On the device"
)

// setupFlags are the flags of the commands that start a capture.
func setupFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "setprop", Category: setupCategory,
			Usage: "set the system property `NAME=VALUE` for the capture, and restore it afterwards; repeatable"},
		&cli.BoolFlag{Name: "sideload", Category: setupCategory,
			Usage: "record with tracebox instead of the device's Perfetto, as Android 8 and older need; see capture fetch"},
		&cli.StringFlag{Name: "tracebox", Aliases: []string{"sideload-path"}, Category: setupCategory, TakesFile: true, Usage: "sideload the tracebox in `FILE`"},
		&cli.DurationFlag{Name: "max-time", Category: setupCategory, Value: recorder.DefaultMaxDuration, DefaultText: "12h",
			Usage: "end a capture that nobody stops after `DURATION`"},
	}
}

// outputFlags are the flags of the commands that save traces.
func outputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o", "out"}, Category: outputCategory, TakesFile: true, DefaultText: "a dated name here",
			Usage: "save to `PATH`: a file, or a folder that gets a trace per device and run, and manifest.json"},
		&cli.StringFlag{Name: "junit", Category: outputCategory, TakesFile: true, Usage: "write a case per device and check to `FILE`"},
		&cli.IntFlag{Name: "max-pulls", Category: outputCategory, Value: 4, Usage: "pull at most `N` traces at once through one server"},
	}
}

func reconnectFlag() cli.Flag {
	return &cli.DurationFlag{Name: "reconnect-timeout", Category: devicesCategory, Value: recorder.DefaultReconnectTimeout, DefaultText: "2m",
		Usage: "once the capture is to be saved, wait `DURATION` for a device that is unplugged"}
}

// jobFromFlags reads whichever of the selection and set-up flags the command has.
func jobFromFlags(c *cli.Context) (*farm.Job, error) {
	for _, flag := range []string{"max-time", "reconnect-timeout"} {
		if c.IsSet(flag) && c.Duration(flag) <= 0 {
			return nil, usagef("--%s must be above zero", flag)
		}
	}
	selection, err := selectionFromFlags(c)
	if err != nil {
		return nil, err
	}
	job := &farm.Job{Selection: selection, ExitCodes: func(capture *results.Capture) []int {
		if capture.Trace != nil {
			return exitNumbers(failuresOf("", capture.Errors, exitPartial))
		}
		return exitNumbers(failuresOf("", capture.Errors, exitFault))
	}}
	job.Recorder = recorder.Options{MaxDuration: c.Duration("max-time"), ReconnectTimeout: c.Duration("reconnect-timeout")}
	if job.Recorder.Properties, err = parseProperties(c.StringSlice("setprop")); err != nil {
		return nil, err
	}
	job.Recorder.Tracebox, err = traceboxFromFlags(c)
	return job, err
}

func parseProperties(settings []string) (map[string]string, error) {
	const maxValueBytes = 91
	properties, validName := map[string]string{}, regexp.MustCompile(`^\w[\w.@:-]*$`)
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		switch {
		case !ok || !validName.MatchString(name):
			return nil, usagef("--setprop %q is not NAME=VALUE, such as debug.myapp.trace=1", setting)
		case strings.HasPrefix(name, "ro."):
			return nil, usagef("--setprop %s: a read-only property could not be restored", name)
		case len(value) > maxValueBytes || strings.ContainsAny(value, "\r\n"):
			return nil, usagef("--setprop %s: a value is one line of at most %d bytes", name, maxValueBytes)
		}
		properties[name] = value
	}
	return properties, nil
}

// traceboxFromFlags returns nil unless a tracebox is to be sideloaded.
func traceboxFromFlags(c *cli.Context) (func(context.Context, string) (string, error), error) {
	if file := c.String("tracebox"); file != "" {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return nil, usagef("--tracebox: %s is not a file", file)
		}
		return func(context.Context, string) (string, error) { return file, nil }, nil
	}
	if !c.Bool("sideload") {
		return nil, nil
	}
	return func(_ context.Context, abi string) (string, error) {
		platform, err := prebuilt.AndroidPlatform(abi)
		if err != nil {
			return "", err
		}
		return prebuilt.Find(prebuilt.Tracebox, platform)
	}, nil
}

// chooseOutput settles where traces go, and checks that they can, before any device is touched.
// Until release, no other capture may choose the same file.
func chooseOutput(c *cli.Context, con *console, job *farm.Job, plan *farm.Plan, several bool) (release func(), err error) {
	if job.MaxPulls = c.Int("max-pulls"); job.MaxPulls < 1 {
		return nil, usagef("--max-pulls must be at least 1")
	}
	path := c.String("output")
	switch {
	case path == "-", path == "" && c.IsSet("output"):
		return nil, usagef("--output needs the name of a file or a folder")
	case path == "":
		path = datedName(several)
	}
	if job.Output = path; several || isFolderPath(path) {
		return func() {}, openFolders(con, job, plan)
	}
	if c.IsSet("label") && c.Command.Name == "record" {
		return nil, usagef("--label is kept in a manifest, which only a result folder has; end --output with a slash")
	}
	if err := guardOutput(c, "output", path, traceInput, namedAsTrace); err != nil {
		return nil, err
	}
	release, err = atomicfile.Reserve(path)
	return release, withExit(exitUsage, err)
}

// openFolders gives the job its output as a result folder or, with several builds, one in it for each.
func openFolders(con *console, job *farm.Job, plan *farm.Plan) error {
	paths := []string{job.Output}
	if plan != nil && len(plan.Builds) > 1 {
		paths = nil
		for _, build := range plan.Builds {
			paths = append(paths, filepath.Join(job.Output, build.Name))
		}
	}
	for build, path := range paths {
		folder, err := results.OpenFolder(path)
		if err != nil {
			return usagef("cannot use %s as the result folder: %w", path, err)
		}
		if plan != nil {
			folder.Job.Plan = plan.Note(build)
		}
		if earlier := len(folder.Earlier.Captures); plan != nil && plan.Resume {
			if err := farm.CheckResume(folder); err != nil {
				return usagef("--resume: %w", err)
			}
		} else if earlier > 0 {
			con.notef("%s holds %s already; adding to them.", path, units.Count(earlier, "capture"))
		}
		job.Folders = append(job.Folders, folder)
	}
	return nil
}

func isFolderPath(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])
}

// datedName has the process id, so that captures of the same second do not collide.
func datedName(folder bool) string {
	name := fmt.Sprintf("trace-%s-%d", time.Now().Format("20060102-150405"), os.Getpid())
	if folder {
		return name
	}
	return name + ".pftrace"
}

// perform runs a job under the user's Ctrl-C, showing its progress.
func perform(c *cli.Context, con *console, job *farm.Job, view progressOptions, work func(context.Context) ([]*farm.Outcome, error)) jobResult {
	stopping, abandoning, release := con.interrupts(c.Context)
	defer release()
	view.several = job.Selection.Several()
	if view.several {
		defer collectLessOften()()
	}
	takenIn, err := job.Begin(stopping)
	if err != nil {
		return newJobResult(nil, fmt.Errorf("%w: %w", recorder.ErrOutput, err), false)
	} else if takenIn > 0 {
		con.notef("Took in %s that an earlier job had saved and not listed.", units.Count(takenIn, "trace"))
	}
	display := newProgress(stopping, con, view)
	job.Stopping, job.Watch = stopping, display.update
	outcomes, err := work(abandoning)
	display.close()
	result := newJobResult(outcomes, err, len(job.Folders) > 0 && !job.KeepReports || view.several)
	result.addLate(job.End(exitNumbers(result.err)))
	if len(job.Folders) > 0 && len(outcomes) == 0 && !c.IsSet("output") {
		for _, folder := range job.Folders { // the dated ones, which hold nothing else
			_, _ = os.Remove(filepath.Join(folder.Path(), results.ManifestName)), os.Remove(folder.Path())
		}
		_ = os.Remove(job.Output)
	}
	return result
}

// collectLessOften holds memory that is never touched, until release. Many small traces would
// otherwise keep the heap tiny, and the garbage collector always at work.
func collectLessOften() (release func()) {
	ballast := make([]byte, 32<<20)
	return func() { runtime.KeepAlive(ballast) }
}
