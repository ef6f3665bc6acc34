package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/prebuilt"
	"github.com/capture/capture/presets"
)

//go:embed completions
var completionScripts embed.FS

func completionCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands, flags and presets in your shell",
		ArgsUsage: "bash|zsh|fish|powershell",
		Description: `Add one line to your shell's start-up file:

   bash         eval "$(capture completion bash)"
   zsh          source <(capture completion zsh)
   fish         capture completion fish | source
   PowerShell   capture completion powershell | Out-String | Invoke-Expression`,
		Action: func(c *cli.Context) error {
			script, err := completionScripts.ReadFile("completions/" + c.Args().First())
			if err != nil || c.NArg() != 1 {
				return usagef("say which shell: bash, zsh, fish or powershell")
			}
			_, err = con.stdout.Write(script)
			return err
		},
	}
}

// completeCommand is what the scripts call. Its arguments are "=" with the word being typed, since
// some shells drop an empty argument, and then the words before it. Without offers they complete files.
func completeCommand(con *console) *cli.Command {
	return &cli.Command{
		Name: "__complete", Hidden: true, SkipFlagParsing: true,
		Action: func(c *cli.Context) error {
			for _, o := range complete(c.App, c.Args().Tail(), strings.TrimPrefix(c.Args().First(), "=")) {
				fmt.Fprintf(con.stdout, "%s\t%s\n", o.word, safetext.Line(o.description))
			}
			return nil
		},
	}
}

// offer is a word that may come next.
type offer struct{ word, description string }

func complete(app *cli.App, before []string, typed string) []offer {
	if slices.Contains(before, "--") {
		return nil
	}
	// Bash makes three words of --flag=value.
	if before = slices.DeleteFunc(before, func(word string) bool { return word == "=" }); typed == "=" {
		typed = ""
	}
	command, rest := findCommand(app, before)
	var kept, flagName string
	if name, _, hasValue := strings.Cut(typed, "="); hasValue && strings.HasPrefix(name, "-") {
		kept, flagName = name+"=", name
	} else if len(rest) > 0 && strings.HasPrefix(rest[len(rest)-1], "-") {
		flagName = rest[len(rest)-1]
	}
	var offers []offer
	switch flag, _ := findFlag(command, strings.TrimLeft(flagName, "-")); {
	case takesValue(flag):
		offers = valueOffers(command.Name, flag.Names()[0])
		kept = typed[:max(len(kept), strings.LastIndex(typed, ",")+1)]
	case strings.HasPrefix(typed, "-"):
		offers = flagOffers(command)
	case len(rest) == len(before):
		for _, command := range app.VisibleCommands() {
			offers = append(offers, offer{command.Name, command.Usage})
		}
	default:
		offers = valueOffers(command.Name, "")
	}
	for i := range offers {
		offers[i].word = kept + offers[i].word
	}
	return slices.DeleteFunc(offers, func(o offer) bool { return !strings.HasPrefix(o.word, typed) })
}

func flagOffers(command *cli.Command) []offer {
	var offers []offer
	for _, flag := range command.VisibleFlags() {
		if documented, ok := flag.(cli.DocGenerationFlag); ok {
			offers = append(offers, offer{"--" + flag.Names()[0], strings.ReplaceAll(documented.GetUsage(), "`", "")})
		}
	}
	return offers
}

// valueOffers returns the values of a flag, or without one a command's arguments.
func valueOffers(command, flag string) []offer {
	switch flag {
	case "preset":
		return presetOffers()
	case "only":
		return plainOffers(topics.All().Names()...)
	case "launch":
		return plainOffers("cold", "warm", "hot")
	case "vary":
		return plainOffers(compare.Variations()...)
	case "compile":
		return plainOffers(install.Modes()...)
	case "cool-to":
		return plainOffers(probe.ThermalNames()...)
	}
	return map[string][]offer{
		"profile format": plainOffers(profile.Formats()...),
		"query format":   plainOffers("table", "csv", "json"),
		"query engine":   plainOffers("embedded", "trace_processor"),
		"compare format": plainOffers("text", "json", "markdown", "junit"),
		"trend format":   plainOffers("text", "csv", "json"),
		"fetch platform": plainOffers(append(prebuilt.Platforms(prebuilt.Tracebox), prebuilt.Platforms(prebuilt.TraceProcessor)...)...),
		"fetch ":         plainOffers(prebuilt.TraceProcessor, prebuilt.Tracebox),
		"completion ":    plainOffers("bash", "zsh", "fish", "powershell"),
	}[command+" "+flag]
}

func plainOffers[Word ~string](words ...Word) []offer {
	var offers []offer
	for _, word := range words {
		offers = append(offers, offer{word: string(word)})
	}
	return offers
}

func presetOffers() []offer {
	var offers []offer
	list, _ := presets.List(presets.DefaultUserDir()) // a broken file is reported when it is used
	for _, preset := range list {
		// A user's preset is named after its file, and a shell would paste that name unquoted.
		if !strings.ContainsFunc(preset.Name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
		}) {
			offers = append(offers, offer{preset.Name, preset.Description})
		}
	}
	return offers
}
