package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/doctor"
)

func doctorCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check that a device, and an app on it, can be traced",
		Description: `Changes nothing on the device. Exits 1 if a check fails; warnings do not.

  capture doctor --app com.example
  capture doctor --categories --sources`,
		Flags: []cli.Flag{
			serialFlag(), serverFlag(), demoFlag(),
			&cli.StringSliceFlag{Name: "app", Aliases: []string{"a"}, Usage: "check that `PACKAGE` can be traced and profiled; repeatable"},
			&cli.BoolFlag{Name: "categories", Usage: "list the device's atrace categories"},
			&cli.BoolFlag{Name: "sources", Usage: "list the device's data sources"},
			&cli.BoolFlag{Name: "json", Usage: "print JSON"},
		},
		Before: noArguments,
		Action: func(c *cli.Context) error { return examine(c, con) },
	}
}

func examine(c *cli.Context, con *console) error {
	selection, err := selectionFromFlags(c)
	if err != nil {
		return err
	}
	if selection.Several() {
		return usagef("doctor checks one device at a time; give one --serial")
	}
	endDemo, err := useDemo(c, con, &selection)
	if err != nil {
		return err
	}
	defer endDemo()
	diagnosis := doctor.Examine(c.Context, selection, doctor.Options{
		Apps: namedApps(c), ListCategories: c.Bool("categories"), ListSources: c.Bool("sources"),
	})
	var failure error
	if failed := diagnosis.Failed(); failed > 0 {
		failure = fmt.Errorf("%s failed", units.Count(failed, "check"))
	}
	if c.Bool("json") {
		return errors.Join(failure, printJSON(con, struct {
			SchemaVersion int `json:"schema_version"`
			*doctor.Diagnosis
		}{schemaVersion, diagnosis}))
	}
	for _, check := range diagnosis.Checks {
		fmt.Fprintf(con.stdout, "%-8s %-10s %s\n", check.Status, check.ID, safetext.Line(check.Message))
		if check.Remedy != "" {
			fmt.Fprintf(con.stdout, "%19s %s\n", "->", safetext.Line(check.Remedy))
		}
	}
	printList(con, "atrace categories", diagnosis.Categories)
	printList(con, "Data sources", diagnosis.Sources)
	return failure
}

func printList(con *console, title string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(con.stdout, "\n%s:\n  %s\n", title, safetext.Block(strings.Join(names, "\n  ")))
	}
}
