package main

// The command lines of Google's record_android_trace work with only the program's name changed.

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// plainEventFlag carries the events that were given as plain arguments.
const plainEventFlag = "plain-event"

// googleFlags are that script's flags that are not another name of one of ours. They are hidden, and
// so take no variables.
func googleFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: plainEventFlag, Hidden: true},
		&cli.BoolFlag{Name: "list", Hidden: true},
		&cli.BoolFlag{Name: "list-ftrace", Hidden: true},
		&cli.BoolFlag{Name: "no-open-browser", Hidden: true},
		// These ask for what capture does anyway.
		&cli.BoolFlag{Name: "no-open", Aliases: []string{"n"}, Hidden: true},
		&cli.BoolFlag{Name: "bin", Hidden: true},
		&cli.BoolFlag{Name: "no-guardrails", Hidden: true},
		&cli.BoolFlag{Name: "user", Aliases: []string{"u"}, Hidden: true},
	}
}

// isEvent reports a word that is surely an atrace category, or has the form of an ftrace event and is no file.
func isEvent(word string) bool {
	if datasource.IsCategory(word) {
		return true
	}
	group, name, _ := strings.Cut(word, "/")
	_, err := os.Stat(word)
	return group != "" && name != "" && !strings.ContainsAny(word, ". \\") && !strings.Contains(name, "/") && err != nil
}

// takeEvents turns record's plain arguments into flags. A vendor's category counts beside a known one.
func (l *commandLine) takeEvents(app *cli.App) error {
	for _, word := range l.operands {
		if !isEvent(word) && (!slices.ContainsFunc(l.operands, isEvent) || strings.Contains(word, ".") || word == l.operands[0] && isNearCommand(app, word)) {
			return strayArgument(app, word)
		}
		l.flags = append(l.flags, "--"+plainEventFlag+"="+word)
	}
	l.operands = nil
	return nil
}

func isNearCommand(app *cli.App, word string) bool {
	_, isNear := nearestCommand(app, word)
	return isNear
}

// wantsUI reports whether the trace is to be served to the Perfetto UI.
func wantsUI(c *cli.Context) bool {
	return (c.Bool("open") || c.Bool("no-open-browser")) && !c.Bool("no-open")
}

// listEvents prints the device's atrace categories, or its ftrace events.
func listEvents(c *cli.Context, con *console) error {
	selection, err := selectionFromFlags(c)
	if err != nil {
		return err
	}
	if selection.Several() {
		return usagef("--list and --list-ftrace ask one device; give one --serial")
	}
	endDemo, err := useDemo(c, con, &selection)
	if err != nil {
		return err
	}
	defer endDemo()
	targets, err := selection.Targets(c.Context)
	if err != nil {
		return err
	}
	shell := &link.Link{Device: targets[0].Device, MaxOutage: link.BriefWait}
	defer shell.Close()
	ask := probe.AskCategories
	if c.Bool("list-ftrace") {
		ask = probe.AskEvents
	}
	text, err := ask(c.Context, shell)
	if err == nil && text == "" {
		return errors.New("the device does not list them; some deny the shell that")
	}
	fmt.Fprint(con.stdout, safetext.Block(text))
	return err
}
