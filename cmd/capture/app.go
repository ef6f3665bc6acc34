package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/version"
)

// run is the whole program: it carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, con *console) exitCode {
	app := newApp(con)
	settleJUnit := claimJUnit(app, args)
	args, err := arrangeArguments(app, args)
	switch {
	case err != nil:
	case args[0] == "--version":
		fmt.Fprintln(con.stdout, "capture version", version.String())
	case args[0] == "--help":
		err = printHelp(con, appHelp(app))
	case slices.Equal(args[1:], []string{"--help"}):
		err = printHelp(con, commandHelp(app.Command(args[0])))
	default:
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	settleJUnit(err)
	for _, part := range splitErrors(err) {
		con.notef("capture: %v", part)
	}
	return exitCodeOf(err)
}

func newApp(con *console) *cli.App {
	app := &cli.App{
		Name:           "capture",
		Reader:         con.stdin,
		Writer:         con.stdout,
		ErrWriter:      con.stderr,
		HideHelp:       true,
		ExitErrHandler: func(*cli.Context, error) {},
		// Commas occur in paths and values. Flags that take lists split them with commaList.
		DisableSliceFlagSeparator: true,
	}
	app.Commands = []*cli.Command{
		recordCommand(con), startCommand(con), statusCommand(con), snapshotCommand(con), stopCommand(con),
		devicesCommand(con), doctorCommand(con), presetsCommand(con), configCommand(con),
		analyzeCommand(con), queryCommand(con), profileCommand(con), compareCommand(con), trendCommand(con), openCommand(con),
		fetchCommand(con), simulateCommand(con), completionCommand(con), completeCommand(con),
	}
	for _, command := range app.Commands {
		command.HideHelp = true
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return withExit(exitUsage, fmt.Errorf("%w; see capture %s --help", err, command.Name))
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
