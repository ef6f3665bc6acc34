package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/suggest"
)

// Command is one of the program's commands.
type Command struct {
	Name, Summary, Description string
	// Arguments shows them in the help, and a shell completes those in the form a|b. If it is empty, the
	// command refuses any, with the format Stray if that is set.
	Arguments, Stray string
	// Vet, if set, may refuse the operands, even beside --help. What follows "--" is then a command to wrap.
	Vet func() error
	// Around, if set, is called before any value is read, even if the command line is wrong. It must call run.
	Around func(run func() error) error
	// Run is called once the flags are set, with the operands and the rest.
	Run func(ctx context.Context, args []string) error

	Flags []*Flag
	// Operands come before any "--", and Rest after it.
	Operands, Rest []string

	steps []func(context.Context) error
}

// Then adds a step that runs once the flags are set, and before Run. Its errors are the user's.
func (c *Command) Then(step func(context.Context) error) { c.steps = append(c.steps, step) }

// Section returns the part of the command's flags that has a heading.
func (c *Command) Section(heading string) Section { return Section{c, heading} }

// Main returns the section for flags that need no heading of their own.
func (c *Command) Main() Section { return c.Section("Flags") }

// read sorts the arguments into flags, which may stand anywhere, and operands. It goes on after an error.
func (c *Command) read(args []string) (firstErr error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			c.Rest = args
			break
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		// SQL may begin with a "-- comment"; no flag's name holds white space.
		if !strings.HasPrefix(arg, "-") || name == "" || strings.ContainsAny(name, " \t\n") {
			c.Operands = append(c.Operands, arg)
			continue
		}
		f, short := c.find(name), c.find(arg[1:2])
		switch {
		case f == nil && short.TakesValue() && hasAttachedValue(arg):
			f, value = short, arg[2:]
		case f == nil:
			firstErr = cmp.Or(firstErr, c.noSuchFlag(name))
			continue
		case hasValue:
		case !f.TakesValue():
			value = "true"
		case len(args) == 0:
			return cmp.Or(firstErr, exit.Usagef("%s needs a value; see capture %s --help", arg, c.Name))
		default:
			value, args = args[0], args[1:]
		}
		f.texts = append(f.texts, value)
		f.isTyped = true
	}
	return firstErr
}

// hasAttachedValue tells -a* and -t10s from a long flag that was mistyped with one dash.
func hasAttachedValue(arg string) bool {
	return len(arg) > 2 && (unicode.IsDigit(rune(arg[2])) || strings.ContainsAny(arg[2:], "*./"))
}

func (c *Command) find(name string) *Flag {
	for _, f := range c.Flags {
		if slices.Contains(f.names, name) {
			return f
		}
	}
	return nil
}

func (c *Command) noSuchFlag(name string) error {
	var known []string
	for _, f := range c.Flags {
		known = append(known, f.names[0])
	}
	if nearest, ok := suggest.Nearest(name, known); ok && len(name) > 1 {
		return exit.Usagef("%s has no flag --%s; did you mean --%s?", c.Name, name, nearest)
	}
	return exit.Usagef("%s has no flag %q; see capture %[1]s --help", c.Name, name)
}

// run sets the flags, checks them and carries the command out.
func (c *Command) run(ctx context.Context) error {
	args := slices.Concat(c.Operands, c.Rest)
	if c.Arguments == "" && len(args) > 0 {
		stray := c.Name + " takes no arguments, but got %q; see capture " + c.Name + " --help"
		return exit.With(exit.Usage, fmt.Errorf(cmp.Or(c.Stray, stray), args[0]))
	}
	var errs []error
	for _, f := range c.Flags {
		errs = append(errs, f.apply())
	}
	if err := errors.Join(errs...); err != nil {
		return exit.With(exit.Usage, err)
	}
	for _, step := range c.steps {
		if err := step(ctx); err != nil {
			return exit.With(exit.Usage, err)
		}
	}
	return c.Run(ctx, args)
}

// File is a path on the command line. Flag is empty for an argument.
type File struct {
	Flag, Path string
	IsOutput   bool
}

// Files lists all that the command line may name as a file.
func (c *Command) Files() (files []File) {
	rest := c.Rest
	if c.Vet != nil { // a wrapped command's arguments may well mention an output
		rest = rest[:min(len(rest), 1)]
	}
	for _, arg := range slices.Concat(c.Operands, rest) {
		files = append(files, File{Path: arg})
	}
	for _, f := range c.Flags {
		for _, value := range f.Values() {
			if !f.isFile || value == "" {
				continue
			}
			files = append(files, File{f.names[0], value, f.isOutput})
			if _, path, _ := strings.Cut(value, "="); f.isRepeatable && path != "" {
				files = append(files, File{f.names[0], path, f.isOutput})
			}
		}
	}
	return files
}
