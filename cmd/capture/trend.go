package main

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/history/trend"
)

func trendCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "trend",
		Usage:     "follow each metric over many builds, and say where it stepped",
		ArgsUsage: "FOLDER",
		Description: `Reads the result folders and Macrobenchmark's benchmarkData.json files below FOLDER.
It needs only their manifests, so the traces may be deleted.

   capture trend history/
   capture trend history/ --by commit --html trend.html
   capture trend history/ --only startup.duration_ms --format csv`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "by", Value: trend.ByTime, Usage: "take the values of `LABEL` for the builds; with time, each result folder is one"},
			&cli.StringSliceFlag{Name: "only", Usage: "follow only this `METRIC` or topic; * is a wildcard; repeatable"},
			&cli.StringSliceFlag{Name: "model", Usage: "keep only the runs on a model that matches `PATTERN`"},
			&cli.StringFlag{Name: "min-step", Value: "2%", Usage: "leave out steps under `PERCENT`"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT`: text, csv or json"},
			&cli.BoolFlag{Name: "json", Usage: "the same as --format json"},
			&cli.StringFlag{Name: "html", TakesFile: true, Usage: "also write a page of charts to `FILE`"},
			&cli.BoolFlag{Name: "verbose", Usage: "list every metric that stepped"},
		},
		Action: func(c *cli.Context) error { return runTrend(c, con) },
	}
}

func runTrend(c *cli.Context, con *console) error {
	least, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(c.String("min-step"), "%")), 64)
	format := formatFromFlags(c)
	switch info, statErr := os.Stat(c.Args().First()); {
	case c.NArg() != 1 || statErr != nil || !info.IsDir():
		return usagef("trend takes one folder that holds the results of many builds, as in: capture trend history/")
	case !slices.Contains([]string{"text", "csv", "json"}, format):
		return usagef("there is no format %q; choose text, csv or json", format)
	case err != nil || !(least >= 0):
		return usagef("--min-step %q is not a percentage, such as 2%%", c.String("min-step"))
	}
	if err := guardOutputs(c, "html"); err != nil {
		return err
	}
	defer collectLessOften()()
	options := trend.Options{By: c.String("by"), Only: commaList(c, "only"), Models: commaList(c, "model"), LeastPercent: least}
	result, err := trend.Read(c.Context, c.Args().First(), options)
	if errors.Is(err, compare.ErrBadTrace) {
		return withExit(exitBadTrace, err)
	} else if err != nil {
		return withExit(exitUsage, err)
	}
	if path := c.String("html"); path != "" {
		if err := atomicfile.WriteWhole(path, result.WriteHTML); err != nil {
			return err
		}
		con.notef("Wrote %s", path)
	}
	switch format {
	case "csv":
		return result.WriteCSV(con.stdout)
	case "json":
		return printJSON(con, struct {
			SchemaVersion int `json:"schema_version"`
			*trend.Result
		}{schemaVersion, result})
	}
	return result.WriteText(con.stdout, c.Bool("verbose"))
}
