package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/config"
)

func configCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "config",
		Usage: "print the TraceConfig that the flags describe; needs no device",
		Description: `Prints a text proto that perfetto --txt and capture --config both read.
A capture also fits it to the device; --sdk shows that for an API level.

   capture config --preset cpu,memory --app com.example --time 10s
   capture config --config config.pbtx --preset gc
   capture config --preset callstacks --app com.example --sdk 30`,
		Flags: append(configFlags(),
			&cli.IntFlag{Name: "sdk", Usage: "fit the config to a userdebug device of API `LEVEL`", DefaultText: "none"}),
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usagef("config takes no arguments, but got %q; a preset goes after --preset, a file after --config", c.Args().First())
			}
			built, _, err := configFromFlags(c, con)
			if err == nil && c.IsSet("sdk") {
				built, err = fitToLevel(con, built, c.Int("sdk"))
			}
			if err != nil {
				return err
			}
			_, err = io.WriteString(con.stdout, built.Text())
			return err
		},
	}
}

func fitToLevel(con *console, built *config.Config, level int) (*config.Config, error) {
	fitted, omissions, err := built.Fit(config.Device{APILevel: level, DebugBuild: true}, config.Session{})
	if err != nil {
		return nil, withExit(exitUsage, err)
	}
	for _, warning := range fitted.Warnings() {
		con.warnf("%s", warning)
	}
	for _, omission := range omissions {
		con.warnf("%s", omission)
	}
	return fitted, nil
}
