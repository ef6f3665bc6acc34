package main

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/suggest"
)

// commandLine is a command's arguments, sorted by kind.
type commandLine struct {
	// flags has each flag under its long name, as --name or --name=value.
	flags    []string
	operands []string
	// rest is what follows "--".
	rest []string
}

func (l commandLine) has(name string) bool {
	return slices.ContainsFunc(l.flags, func(flag string) bool { return flag == "--"+name || strings.HasPrefix(flag, "--"+name+"=") })
}

// arrangeArguments writes a command line as urfave/cli needs it: the command, then the flags, with
// those from CAPTURE_* variables, then the other arguments.
func arrangeArguments(app *cli.App, args []string) ([]string, error) {
	args = slices.Clone(args)
	for i, arg := range args { // a script with Windows line ends leaves one on a line's last word
		args[i] = strings.TrimSuffix(arg, "\r")
	}
	switch {
	case len(args) == 0:
	case args[0] == "help" && len(args) > 1:
		args = []string{args[1], "--help"}
	case args[0] == "help", args[0] == "--help", args[0] == "-h":
		return []string{"--help"}, nil
	case args[0] == "version", args[0] == "--version", args[0] == "-v":
		return []string{"--version"}, nil
	}
	command, args := findCommand(app, args)
	if command.SkipFlagParsing {
		return append([]string{command.Name}, args...), nil
	}
	line, err := splitArguments(command, args)
	if err != nil {
		return nil, err
	}
	if command.Name == "record" {
		if err := line.takeEvents(app); err != nil {
			return nil, err
		}
	}
	if line.has("help") {
		return []string{command.Name, "--help"}, nil
	}
	return slices.Concat([]string{command.Name}, inheritedFlags(command, line), line.flags, []string{"--"}, line.operands, line.rest), nil
}

// findCommand returns the command that args name, which flags may precede, and the other arguments.
func findCommand(app *cli.App, args []string) (*cli.Command, []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if strings.HasPrefix(args[i], "-") {
			if !hasValue && slices.ContainsFunc(app.Commands, func(command *cli.Command) bool {
				flag, _ := findFlag(command, name)
				return takesValue(flag)
			}) {
				i++
			}
			continue
		}
		if command := app.Command(args[i]); command != nil {
			return command, slices.Delete(slices.Clone(args), i, i+1)
		}
		if open := slices.Index(args, "--open"); open >= 0 && !isEvent(args[i]) {
			return app.Command("open"), slices.Delete(slices.Clone(args), open, open+1)
		}
		break
	}
	return app.Command("record"), args
}

func strayArgument(app *cli.App, word string) error {
	if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
		return usagef("to explain %s, run `capture analyze %[1]s`; to record to it, put -o before it", word)
	}
	if slices.ContainsFunc(presetOffers(), func(o offer) bool { return o.word == word }) {
		return usagef("%s is a preset; put -p before it", word)
	}
	if nearest, ok := nearestCommand(app, word); ok {
		return usagef("there is no command %q; did you mean %s?", word, nearest)
	}
	return usagef("unexpected argument %q; an output file needs -o before it, a vendor's atrace category -e, and a command to run needs --. See capture --help", word)
}

func nearestCommand(app *cli.App, word string) (string, bool) {
	var names []string
	for _, command := range app.VisibleCommands() {
		names = append(names, command.Name)
	}
	return suggest.Nearest(word, names)
}

func splitArguments(command *cli.Command, args []string) (commandLine, error) {
	var line commandLine
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			line.rest = args[i+1:]
			break
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		// SQL may begin with a "-- comment"; no flag's name holds white space.
		if !strings.HasPrefix(arg, "-") || name == "" || strings.ContainsAny(name, " \t\n") {
			line.operands = append(line.operands, arg)
			continue
		}
		flag, err := findFlag(command, name)
		if short, _ := findFlag(command, arg[1:2]); err != nil && takesValue(short) && hasAttachedValue(arg) {
			flag, value, hasValue, err = short, arg[2:], true, nil
		}
		if err != nil {
			return line, err
		}
		if takesValue(flag) && !hasValue {
			if i++; i == len(args) {
				return line, usagef("%s needs a value; see capture %s --help", arg, command.Name)
			}
			value, hasValue = args[i], true
		}
		if arg = "--" + flag.Names()[0]; hasValue {
			arg += "=" + respell(flag, value)
		}
		line.flags = append(line.flags, arg)
	}
	return line, nil
}

// hasAttachedValue tells -a* and -t10s from a long flag that was mistyped with one dash.
func hasAttachedValue(arg string) bool {
	return len(arg) > 2 && (unicode.IsDigit(rune(arg[2])) || strings.ContainsAny(arg[2:], "*./"))
}

func takesValue(flag cli.Flag) bool {
	documented, ok := flag.(cli.DocGenerationFlag)
	return ok && documented.TakesValue()
}

func findFlag(command *cli.Command, name string) (cli.Flag, error) {
	var known []string
	for _, flag := range append([]cli.Flag{cli.HelpFlag}, command.Flags...) {
		if slices.Contains(flag.Names(), name) {
			return flag, nil
		}
		known = append(known, flag.Names()[0])
	}
	if nearest, ok := suggest.Nearest(name, known); ok && len(name) > 1 {
		return nil, usagef("%s has no flag --%s; did you mean --%s?", command.Name, name, nearest)
	}
	return nil, usagef("%s has no flag %q; see capture %[1]s --help", command.Name, name)
}

// commaList returns the values of a repeatable flag that also takes them with commas.
func commaList(c *cli.Context, flag string) []string {
	var list []string
	for _, value := range c.StringSlice(flag) {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" && !slices.Contains(list, item) {
				list = append(list, item)
			}
		}
	}
	return list
}
