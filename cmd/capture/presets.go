package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/record/outputs"
	"github.com/capture/capture/presets"
)

type presetsDocument struct {
	SchemaVersion int              `json:"schema_version"`
	Presets       []presets.Preset `json:"presets"`
	UserDir       string           `json:"user_dir,omitempty"`
}

func presetsCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "presets",
		Summary: "list the presets, built-in and your own",
		Stray:   "presets takes no arguments; to see one, run capture config --preset %s",
		Description: `Presets combine freely. To see what one holds:

   capture config --preset memory`,
	}
	var dir string
	asJSON := declareJSON(c)
	declarePresetDir(c.Main(), &dir)
	c.Run = func(context.Context, []string) error {
		list, err := presets.List(dir)
		warnOf(con, exit.Split(err))
		if *asJSON {
			return con.PrintJSON(presetsDocument{console.SchemaVersion, list, dir})
		}
		return printPresets(con.Stdout, list, dir)
	}
	return c
}

func declareJSON(c *cli.Command) *bool {
	var asJSON bool
	c.Main().Switch(&asJSON, "json", "print JSON instead of text")
	return &asJSON
}

func declarePresetDir(f cli.Section, dir *string) {
	*dir = presets.DefaultUserDir()
	f.Func("preset-dir", "read your own presets from `FOLDER`", func(path string) error {
		if path != "" && !outputs.IsFolder(path) {
			return fmt.Errorf("--preset-dir: %s is not a folder", path)
		}
		*dir = cmp.Or(path, *dir)
		return nil
	}).File().Otherwise("capture/presets in your config folder")
}

func presetOffers() (offers []cli.Offer) {
	// A user's preset is named after its file, and a shell would paste that name unquoted.
	plainName := regexp.MustCompile(`^[\pL\p{Nd}_.-]*$`)
	list, _ := presets.List(presets.DefaultUserDir()) // a broken file is reported when it is used
	for _, preset := range list {
		if plainName.MatchString(preset.Name) {
			offers = append(offers, cli.Offer{Word: preset.Name, Description: preset.Description})
		}
	}
	return offers
}

func printPresets(w io.Writer, list []presets.Preset, dir string) error {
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
		records := cmp.Or(preset.Description, strings.Join(preset.DataSources, ", "))
		rows = append(rows, []string{safetext.Line(preset.Name), strings.Join(notes, ", "), safetext.Line(records)})
	}
	text := grid.Fit(rows).Lines("", rows)
	if dir != "" {
		text += "\nAdd your own as NAME.pbtx in " + safetext.Line(dir) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
