package main

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/results"
)

// variable reads one from the environment, less the carriage return that a Windows file leaves on it.
func variable(name string) string { return strings.TrimSuffix(os.Getenv(name), "\r") }

// inheritedFlags returns the flags that variables set, and the command line leaves alone.
// CAPTURE_PROFILE_OUTPUT is for one command, and wins over CAPTURE_OUTPUT.
func inheritedFlags(command *cli.Command, line commandLine) []string {
	read := func(words string) string {
		return variable("CAPTURE_" + strings.ToUpper(strings.ReplaceAll(words, "-", "_")))
	}
	var inherited []string
	for _, flag := range command.VisibleFlags() {
		name := flag.Names()[0]
		value := respell(flag, read(command.Name+"_"+name))
		if shared := respell(flag, read(name)); value == "" && shared != "" && !isForAnotherCommand(command.Name, name, shared) {
			value = shared
		}
		if value != "" && !line.has(name) && !slices.ContainsFunc(rivalsOf(name), line.has) {
			inherited = append(inherited, "--"+name+"="+value)
		}
	}
	return inherited
}

// isForAnotherCommand reports a value that this command would refuse, and that another's flag of the
// same name takes.
func isForAnotherCommand(command, flag, value string) bool {
	_, err := trace.ParseMoment(value)
	isMoment := err == nil
	if flag == "from" && command != "fetch" {
		_, err := os.Stat(os.Getenv("CAPTURE_FROM"))
		return !isMoment && (err == nil || command != "profile")
	}
	switch command + " " + flag {
	case "profile output":
		return isFolderPath(value) || results.IsTraceName(value) && !strings.HasSuffix(value, ".pb.gz") || ingest.IsTrace(value)
	case "profile format", "query format", "compare format", "trend format":
		takesIt := func(command string) bool { return slices.Contains(valueOffers(command, flag), offer{word: value}) }
		return !takesIt(command) && slices.ContainsFunc([]string{"profile", "query", "compare", "trend"}, takesIt)
	case "fetch from":
		return isMoment
	case "config sdk": // the simulator has older devices than any that has Perfetto
		level, err := strconv.Atoi(value)
		return err == nil && level < 28
	}
	return false
}

// rivalsOf returns the flags that contradict one, and so override its variable.
func rivalsOf(name string) []string {
	var rivals []string
	pairs := [][2]string{
		{"all", "serial"}, {"output", "discard"}, {"demo", "server"}, {"json", "format"}, {"open", "no-open"}, {"report", "finding"}, {"leftovers", "id"},
	}
	for _, flag := range analysisFlagNames() {
		pairs = append(pairs, [2]string{"no-analyze", flag})
	}
	for _, pair := range pairs {
		if i := slices.Index(pair[:], name); i >= 0 {
			rivals = append(rivals, pair[1-i])
		}
	}
	return rivals
}
