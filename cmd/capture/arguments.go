package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/suggest"
)

// arrangeArguments moves flags in front of the other arguments, where urfave/cli needs them.
func arrangeArguments(app *cli.App, args []string) ([]string, error) {
	if len(args) == 0 || app.Command(args[0]) == nil {
		return args, nil
	}
	command := app.Command(args[0])
	flags, operands, rest, err := splitArguments(command, args[1:])
	if err != nil {
		return nil, err
	}
	return slices.Concat([]string{command.Name}, flags, []string{"--"}, operands, rest), nil
}

// splitArguments separates flags with their values, operands, and what follows "--".
func splitArguments(command *cli.Command, args []string) (flags, operands, rest []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return flags, operands, args[i+1:], nil
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		// SQL may begin with a "-- comment"; no flag's name holds white space.
		if !strings.HasPrefix(arg, "-") || name == "" || strings.ContainsAny(name, " \t\n") {
			operands = append(operands, arg)
			continue
		}
		flag, err := findFlag(command, name)
		if err != nil {
			return nil, nil, nil, err
		}
		flags = append(flags, arg)
		if documented, ok := flag.(cli.DocGenerationFlag); ok && documented.TakesValue() && !hasValue {
			if i++; i == len(args) {
				return nil, nil, nil, usagef("%s needs a value; see capture %s --help", arg, command.Name)
			}
			flags = append(flags, args[i])
		}
	}
	return flags, operands, nil, nil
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
