package cli

import (
	"context"
	"embed"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/safetext"
)

//go:embed completions
var scripts embed.FS

// Offer is a word that may come next.
type Offer struct{ Word, Description string }

// Words offers words without descriptions.
func Words[Word ~string](words ...Word) func() []Offer {
	return func() (offers []Offer) {
		for _, word := range words {
			offers = append(offers, Offer{Word: string(word)})
		}
		return offers
	}
}

// CompletionCommand prints a shell's script, which calls the program with __complete.
func (p *Program) CompletionCommand() *Command {
	return &Command{
		Name:      "completion",
		Summary:   "print a script that completes commands, flags and presets in your shell",
		Arguments: "bash|zsh|fish|powershell",
		Description: `Add one line to your shell's start-up file:

   bash         eval "$(capture completion bash)"
   zsh          source <(capture completion zsh)
   fish         capture completion fish | source
   PowerShell   capture completion powershell | Out-String | Invoke-Expression`,
		Run: func(_ context.Context, args []string) error {
			script, err := scripts.ReadFile("completions/" + strings.Join(args, " "))
			if err != nil {
				return exit.Usagef("say which shell: bash, zsh, fish or powershell")
			}
			return p.print(string(script))
		},
	}
}

// printOffers answers a script, which completes files if there are none. Its arguments are "=" with the
// word being typed, since some shells drop an empty argument, and then the words before it.
func (p *Program) printOffers(args []string) error {
	if len(args) == 0 || slices.Contains(args, "--") {
		return nil
	}
	// Bash makes three words of --flag=value.
	before := slices.DeleteFunc(args[1:], func(word string) bool { return word == "=" })
	typed := strings.TrimPrefix(args[0], "=")
	if typed == "=" {
		typed = ""
	}
	kept, offers := p.offers(before, typed)
	text := ""
	for _, offer := range offers {
		if word := kept + offer.Word; strings.HasPrefix(word, typed) {
			text += word + "\t" + safetext.Line(offer.Description) + "\n"
		}
	}
	return p.print(text)
}

// offers returns the start of the typed word that stays, and what may follow it.
func (p *Program) offers(before []string, typed string) (kept string, offers []Offer) {
	c, rest := p.find(before)
	var flagWord string
	if name, _, hasValue := strings.Cut(typed, "="); hasValue && strings.HasPrefix(name, "-") {
		kept, flagWord = name+"=", name
	} else if len(rest) > 0 && strings.HasPrefix(rest[len(rest)-1], "-") {
		flagWord = rest[len(rest)-1]
	}
	f := c.find(strings.TrimLeft(flagWord, "-"))
	switch {
	case f.TakesValue() && f.offers != nil:
		return typed[:max(len(kept), strings.LastIndex(typed, ",")+1)], f.offers()
	case f.TakesValue():
	case strings.HasPrefix(typed, "-"):
		for _, f := range c.Flags {
			if !f.IsHidden() {
				offers = append(offers, Offer{"--" + f.names[0], f.meaning()})
			}
		}
	case len(rest) == len(before):
		for _, c := range p.Commands {
			offers = append(offers, Offer{c.Name, c.Summary})
		}
	case strings.Contains(c.Arguments, "|"):
		offers = Words(strings.Split(c.Arguments, "|")...)()
	}
	return kept, offers
}
