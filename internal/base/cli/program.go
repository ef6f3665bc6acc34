// Package cli reads capture's command line. A flag is declared once, bound to a typed value, and that
// declaration gives its parsing, its CAPTURE_* variable, its help and its completion.
package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/version"
)

// Program is a set of commands, which can run once.
type Program struct {
	// Commands begins with the default one.
	Commands []*Command
	// Overview and Epilogue surround the lists of the program's help.
	Overview, Epilogue string
	// Implied may pick a command, and its arguments, for a line whose first operand names none.
	Implied func(operand string, args []string) (*Command, []string)
	Stdout  io.Writer
}

// Run carries out a command line.
func (p *Program) Run(ctx context.Context, args []string) error {
	args = slices.Clone(args)
	for i, arg := range args { // a script with Windows line ends leaves one on a line's last word
		args[i] = strings.TrimSuffix(arg, "\r")
	}
	switch {
	case len(args) == 0:
	case args[0] == "help" && len(args) > 1:
		args = []string{args[1], "--help"}
	case args[0] == "help", args[0] == "--help", args[0] == "-h":
		return p.print(p.help())
	case args[0] == "version", args[0] == "--version", args[0] == "-v":
		return p.print("capture version " + version.String() + "\n")
	case args[0] == "__complete":
		return p.printOffers(args[1:])
	}
	c, args := p.find(args)
	help := c.Section("").Switch(new(bool), "help h", "")
	err := c.read(args)
	if err == nil && c.Vet != nil {
		err = c.Vet()
	}
	if err == nil && help.IsGiven() {
		return p.print(c.help())
	}
	p.inherit(c)
	run := func() error {
		if err != nil {
			return err
		}
		return c.run(ctx)
	}
	if c.Around == nil || help.IsGiven() {
		return run()
	}
	return c.Around(run)
}

func (p *Program) print(text string) error {
	_, err := io.WriteString(p.Stdout, text)
	return err
}

// find returns the command that args name, which flags may precede, and the other arguments.
func (p *Program) find(args []string) (*Command, []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if strings.HasPrefix(args[i], "-") {
			name := strings.TrimLeft(args[i], "-")
			if slices.ContainsFunc(p.Commands, func(c *Command) bool { return c.find(name).TakesValue() }) {
				i++
			}
			continue
		}
		if named := slices.Index(p.Names(), args[i]); named >= 0 {
			return p.Commands[named], slices.Concat(args[:i], args[i+1:])
		}
		if implied, rest := p.Implied(args[i], args); implied != nil {
			return implied, rest
		}
		break
	}
	return p.Commands[0], args
}

// Names lists the commands.
func (p *Program) Names() (names []string) {
	for _, c := range p.Commands {
		names = append(names, c.Name)
	}
	return names
}

// Variable reads one from the environment, less the carriage return that a Windows file leaves on it.
func Variable(name string) string { return strings.TrimSuffix(os.Getenv(name), "\r") }

// inherit gives flags their variables, unless the command line has them or a rival.
// CAPTURE_PROFILE_FORMAT is for one command, and wins over CAPTURE_FORMAT.
func (p *Program) inherit(c *Command) {
	read := func(words string) string {
		return Variable("CAPTURE_" + strings.ToUpper(strings.ReplaceAll(words, "-", "_")))
	}
	for _, f := range c.Flags {
		isOverridden := f.isTyped || slices.ContainsFunc(f.rivals, func(rival *Flag) bool { return rival.isTyped })
		if isOverridden || f.IsHidden() {
			continue
		}
		own, shared := read(c.Name+"_"+f.names[0]), read(f.names[0])
		switch {
		case own != "":
			f.texts = []string{own}
		case shared != "" && !f.hasOwnVariable && !p.isAnothersChoice(f, shared):
			f.texts = []string{shared}
		}
	}
}

// isAnothersChoice reports a word that is declared as a choice of another command's flag of this name, but not of f.
func (p *Program) isAnothersChoice(f *Flag, word string) bool {
	offers := func(f *Flag) bool {
		return f != nil && f.offers != nil && slices.Contains(f.offers(), Offer{Word: strings.ToLower(word)})
	}
	return !offers(f) && slices.ContainsFunc(p.Commands, func(c *Command) bool { return offers(c.find(f.names[0])) })
}
