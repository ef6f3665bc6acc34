package main

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/presets"
)

type presetsDocument struct {
	SchemaVersion int              `json:"schema_version"`
	Presets       []presets.Preset `json:"presets"`
	UserDir       string           `json:"user_dir,omitempty"`
}

func presetsCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "presets",
		Usage: "list the presets, built-in and your own",
		Description: `Presets combine freely. To see what one holds:

   capture config --preset memory`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print JSON"}, presetDirFlag("")},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usagef("presets takes no arguments; to see one, run capture config --preset %s", c.Args().First())
			}
			dir, err := presetDir(c)
			if err != nil {
				return err
			}
			list, err := presets.List(dir)
			for _, problem := range splitErrors(err) {
				con.warnf("%v", problem)
			}
			if c.Bool("json") {
				return printJSON(con, presetsDocument{schemaVersion, list, dir})
			}
			return printPresets(con, list, dir)
		},
	}
}

func printPresets(con *console, list []presets.Preset, dir string) error {
	rows := [][]string{{"PRESET", "NOTE", "RECORDS"}}
	for _, preset := range list {
		var notes []string
		if preset.Default {
			notes = append(notes, "default")
		}
		if preset.NeedsApp {
			notes = append(notes, "needs --app")
		}
		if preset.File != "" {
			notes = append(notes, "yours")
		}
		records := preset.Description
		if records == "" {
			records = strings.Join(preset.DataSources, ", ")
		}
		rows = append(rows, []string{safetext.Line(preset.Name), strings.Join(notes, ", "), safetext.Line(records)})
	}
	text := grid.Fit(rows).Lines("", rows)
	if dir != "" {
		text += "\nAdd your own as NAME.pbtx in " + safetext.Line(dir) + "\n"
	}
	_, err := io.WriteString(con.stdout, text)
	return err
}
