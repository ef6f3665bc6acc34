package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"
)

const overview = `Record Perfetto traces from Android devices, and explain them.

Usage:
  capture [flags] [-- COMMAND...]    record; capture record --help has all the flags
  capture COMMAND [flags] [ARGUMENTS]

Examples:
  capture --demo --app com.example --time 3s           try it on a simulated device
  capture --preset cpu --app com.example -o trace.pb   record until Ctrl-C, then explain
  capture --app com.example --launch cold --open       a cold start, shown in the Perfetto UI
  capture analyze trace.pb --html report.html          explain any Perfetto trace
`

const epilogue = `
Any flag can come from a variable: --no-analyze from CAPTURE_NO_ANALYZE=true.
capture --version prints the version.

Exit codes:
  0  done                          4    a budget or regression check failed
  1  no trace was saved            5    some devices or runs failed
  2  bad flags, config or input    6    the wrapped command failed
  3  saved, but the trace is bad   130  abandoned; the trace is on the device
`

// printHelp aligns the tabs in text. The help is our own because urfave/cli's sorts flags by name
// rather than by importance.
func printHelp(con *console, text string) error {
	table := tabwriter.NewWriter(con.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, text)
	return table.Flush()
}

func appHelp(app *cli.App) string {
	text := overview + "\nCommands:\n"
	for _, command := range app.VisibleCommands() {
		text += fmt.Sprintf("  %s\t%s\n", command.Name, command.Usage)
	}
	common := []string{"preset", "app", "config", "time", "output", "serial", "all", "launch", "open", "html", "json"}
	text += "\nThe main recording flags:\n"
	for _, name := range common {
		flag, _ := findFlag(app.Command("record"), name)
		text += flagHelp(flag)
	}
	return text + epilogue
}

func commandHelp(command *cli.Command) string {
	text := fmt.Sprintf("%s%s.\n\nUsage:\n  %s\n", strings.ToUpper(command.Usage[:1]), command.Usage[1:],
		strings.TrimSpace("capture "+command.Name+" [flags] "+command.ArgsUsage))
	if command.Description != "" {
		text += "\n" + command.Description + "\n"
	}
	var categories []string
	lines := map[string]string{}
	for _, flag := range command.VisibleFlags() {
		category := cmp.Or(flag.(cli.CategorizableFlag).GetCategory(), "Flags")
		if !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
		lines[category] += flagHelp(flag)
	}
	for _, category := range categories {
		text += "\n" + category + ":\n" + lines[category]
	}
	return text
}

// flagHelp gives a flag's line. The word of its usage that is in backquotes names its value.
func flagHelp(flag cli.Flag) string {
	documented, names := flag.(cli.DocGenerationFlag), flag.Names()
	spelling, usage := "    --"+names[0], strings.ReplaceAll(documented.GetUsage(), "`", "")
	if len(names) > 1 && len(names[1]) == 1 {
		spelling = "-" + names[1] + ", --" + names[0]
	}
	if !documented.TakesValue() {
		return fmt.Sprintf("  %s\t%s\n", spelling, usage)
	}
	value := "VALUE"
	if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 2 {
		value = parts[1]
	}
	if fallback := strings.Trim(documented.GetDefaultText(), `"`); !slices.Contains([]string{"", "0", "0s"}, fallback) {
		usage += " (default: " + fallback + ")"
	}
	return fmt.Sprintf("  %s %s\t%s\n", spelling, value, usage)
}
