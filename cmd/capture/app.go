package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/version"
)

var commands []func(*console) *cli.Command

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
		Name:           "capture",
		Usage:          "record Perfetto traces from Android devices, and explain them",
		Version:        version.String(),
		Reader:         con.stdin,
		Writer:         con.stdout,
		ErrWriter:      con.stderr,
		ExitErrHandler: func(*cli.Context, error) {},
		// Commas occur in paths, serials and SQL. Flags that take lists split them with commaList.
		DisableSliceFlagSeparator: true,
	}
	for _, build := range commands {
		command := build(con)
		command.HideHelpCommand = true
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return withExit(exitUsage, fmt.Errorf("%w; see capture %s --help", err, command.Name))
		}
		app.Commands = append(app.Commands, command)
	}
	return app
}
