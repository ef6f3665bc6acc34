package main

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/model/datasource"
)

// googleFlags are the flags of Google's record_android_trace that are not another name of one of ours.
// Its command lines work with only the program's name changed.
type googleFlags struct{ list, listFtrace, noOpenBrowser, noOpen bool }

func (g *googleFlags) declareGoogles(c *cli.Command, open *cli.Flag) {
	hidden := c.Section("")
	hidden.Switch(&g.list, "list", "")
	hidden.Switch(&g.listFtrace, "list-ftrace", "")
	hidden.Switch(&g.noOpenBrowser, "no-open-browser", "")
	hidden.Switch(&g.noOpen, "no-open n", "").Rivals(open)
	for _, names := range []string{"bin", "no-guardrails", "user u"} { // these ask for what capture does anyway
		hidden.Switch(new(bool), names, "")
	}
}

// isEvent reports a word that is surely an atrace category, or has the form of an ftrace event and is no file.
func isEvent(word string) bool {
	_, err := os.Stat(word)
	return datasource.IsCategory(word) || err != nil && regexp.MustCompile(`^[^/. \\]+/[^/. \\]+$`).MatchString(word)
}

// checkEvents refuses an operand of record that is no event. A vendor's category counts beside a known one.
func checkEvents(operands, commands []string) error {
	hasKnownEvent := slices.ContainsFunc(operands, isEvent)
	for i, word := range operands {
		command, isNearCommand := suggest.Nearest(word, commands)
		mayBeVendors := hasKnownEvent && !strings.Contains(word, ".") && (i > 0 || !isNearCommand)
		info, err := os.Stat(word)
		switch {
		case isEvent(word), mayBeVendors:
		case err == nil && info.Mode().IsRegular():
			return exit.Usagef("to explain %s, run `capture analyze %[1]s`; to record to it, put -o before it", word)
		case slices.ContainsFunc(presetOffers(), func(o cli.Offer) bool { return o.Word == word }):
			return exit.Usagef("%s is a preset; put -p before it", word)
		case isNearCommand:
			return exit.Usagef("there is no command %q; did you mean %s?", word, command)
		default:
			return exit.Usagef("unexpected argument %q; an output file needs -o before it, "+
				"a vendor's atrace category -e, and a command to run needs --. See capture --help", word)
		}
	}
	return nil
}
