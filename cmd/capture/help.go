package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/grid"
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
A variable such as CAPTURE_NO_ANALYZE=true stands for a flag. capture --version prints the version.

Exit codes:
  0  done                          4    a budget or regression check failed
  1  no trace was saved            5    some devices or runs failed
  2  bad flags, config or input    6    the wrapped command failed
  3  saved, but the trace is bad   130  abandoned; the trace is on the device
`

// printHelp prints text. The help is our own because urfave/cli's sorts flags by name rather than by
// importance.
func printHelp(con *console, text string) error {
	_, err := io.WriteString(con.stdout, text)
	return err
}

func helpList(title string, rows [][]string) string {
	return "\n" + title + ":\n" + grid.Fit(rows).Lines("  ", rows)
}

func appHelp(app *cli.App) string {
	var commands, flags [][]string
	for _, command := range app.VisibleCommands() {
		commands = append(commands, []string{command.Name, command.Usage})
	}
	for _, short := range [][2]string{
		{"preset", "what to record; see capture presets"}, {"app", "the app to trace and explain"}, {"time", "how long, such as 10s; otherwise until Ctrl-C"},
		{"output", "a file, or a folder for many devices and runs"}, {"serial", "the device, or --all for every one"},
		{"launch", "start the app cold, warm or hot"}, {"html", "also write the report as one page"},
	} {
		flag, _ := findFlag(app.Command("record"), short[0])
		flags = append(flags, []string{flagHelp(flag)[0], short[1]})
	}
	return overview + helpList("Commands", commands) + helpList("The main recording flags", flags) + epilogue
}

func commandHelp(command *cli.Command) string {
	text := fmt.Sprintf("%s.\n\nUsage:\n  %s\n", prose.Capital(command.Usage),
		strings.TrimSpace("capture "+command.Name+" [flags] "+command.ArgsUsage))
	if command.Description != "" {
		text += "\n" + command.Description + "\n"
	}
	var categories []string
	lines := map[string][][]string{}
	for _, flag := range command.VisibleFlags() {
		category := cmp.Or(flag.(cli.CategorizableFlag).GetCategory(), "Flags")
		if !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
		lines[category] = append(lines[category], flagHelp(flag))
	}
	for _, category := range categories {
		text += helpList(category, lines[category])
	}
	return text
}

// flagHelp gives a flag's row. The word of its usage that is in backquotes names its value.
func flagHelp(flag cli.Flag) []string {
	documented, names := flag.(cli.DocGenerationFlag), flag.Names()
	spelling, usage := "    --"+names[0], strings.ReplaceAll(documented.GetUsage(), "`", "")
	if len(names) > 1 && len(names[1]) == 1 {
		spelling = "-" + names[1] + ", --" + names[0]
	}
	if !documented.TakesValue() {
		return []string{spelling, usage}
	}
	value := "VALUE"
	if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 2 {
		value = parts[1]
	}
	if fallback := strings.Trim(documented.GetDefaultText(), `"`); !slices.Contains([]string{"", "0", "0s"}, fallback) {
		usage += " (default: " + fallback + ")"
	}
	return []string{spelling + " " + value, usage}
}
