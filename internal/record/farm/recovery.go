package farm

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/capture/capture/adb"
)

// recoveryCommand returns the command that collects the current run's trace from its device.
func (w *worker) recoveryCommand() string {
	words := []string{"capture", "stop"}
	if w.Selection.NamedServers {
		words = append(words, "--server", w.target.Server.String())
	}
	output := cmp.Or(w.Output, "trace.pftrace")
	if w.folder != nil {
		output = w.folder.Path()
	}
	if name := w.target.Device.Selector(); name != "" {
		words = append(words, "-s", name, "--id", w.current.ID, "-o", output)
	} else if words = append(words, "--all", "--id", w.current.ID); w.folder != nil { // only the id tells it from its twin
		words = append(words, "-o", output)
	}
	for i, word := range words {
		words[i] = quoteIfNeeded(word, runtime.GOOS)
	}
	return strings.Join(words, " ")
}

// quoteIfNeeded makes a word safe to paste into a system's shell, and leaves a plain one readable.
func quoteIfNeeded(word, system string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:+"
	consistsOf := func(characters string) bool { return word != "" && strings.Trim(word, characters) == "" }
	switch {
	case system != "windows" && consistsOf(plain+"@=,"), system == "windows" && consistsOf(plain+`\`):
		return word
	case system != "windows":
		return adb.Quote(word)
	case strings.ContainsAny(word, "\"$`%!"):
		// No quoting of these suits both shells. PowerShell expands nothing in single quotes.
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’").Replace(word) + "'"
	}
	// cmd and PowerShell both take double quotes, but a backslash before the last would escape it.
	return `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
}
