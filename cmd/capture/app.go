package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/version"
)

const overview = `Without a command, capture records; see capture record --help for all its flags.

  capture --demo --app com.example --time 3s           try it on a simulated device
  capture --preset cpu --app com.example -o trace.pb   record until Ctrl-C, then explain
  capture --app com.example --launch cold --open       a cold start, shown in the Perfetto UI
  capture analyze trace.pb --html report.html          explain any Perfetto trace

Any flag can come from a variable: --no-analyze from CAPTURE_NO_ANALYZE=true.

Exit codes:
  0  done                          4    a budget or regression check failed
  1  no trace was saved            5    some devices or runs failed
  2  bad flags, config or input    6    the wrapped command failed
  3  saved, but the trace is bad   130  abandoned; the trace is on the device`

// run is the whole program: it carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, con *console) exitCode {
	app := newApp(con)
	args, err := arrangeArguments(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	for _, part := range splitErrors(err) {
		con.notef("capture: %v", part)
	}
	return exitCodeOf(err)
}

func newApp(con *console) *cli.App {
	app := &cli.App{
		Name:            "capture",
		Usage:           "record Perfetto traces from Android devices, and explain them",
		UsageText:       "capture [flags] [-- COMMAND...]\ncapture COMMAND [flags] [ARGUMENTS]",
		Description:     overview,
		Version:         version.String(),
		Reader:          con.stdin,
		Writer:          con.stdout,
		ErrWriter:       con.stderr,
		HideHelpCommand: true,
		ExitErrHandler:  func(*cli.Context, error) {},
		// Commas occur in paths and values. Flags that take lists split them with commaList.
		DisableSliceFlagSeparator: true,
	}
	app.Commands = []*cli.Command{
		recordCommand(con), startCommand(con), statusCommand(con), snapshotCommand(con), stopCommand(con),
		devicesCommand(con), doctorCommand(con), presetsCommand(con), configCommand(con),
		analyzeCommand(con), queryCommand(con), profileCommand(con), compareCommand(con), openCommand(con),
		fetchCommand(con), simulateCommand(con), completionCommand(con), completeCommand(con),
	}
	for _, command := range app.Commands {
		command.HideHelpCommand = true
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return withExit(exitUsage, fmt.Errorf("%w; see capture %s --help", err, command.Name))
		}
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
	}
	return app
}

// noArguments is the Before of a command that takes only flags.
func noArguments(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("%s takes no arguments, but got %q; see capture %[1]s --help", c.Command.Name, c.Args().First())
	}
	return nil
}
