package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/model/trace"
)

// The causes and remedies that several problems share.
const (
	crowdedOutCause = "other data took its place in the buffer"
	endsEarlyCause  = "the trace ends before any of its data was written"
	probesCause     = "traced_probes, which runs it, is not running or has crashed"

	bufferRemedy       = "Use a larger --buffer."
	categoriesRemedy   = "Check the categories against those that `capture doctor` lists."
	copyRemedy         = "Copy it from the device again, if it is still there."
	crashRemedy        = "Record again. `adb logcat -b crash` may say why."
	doctorRemedy       = "Run `capture doctor` to check the device."
	launchRemedy       = "Use the app during the capture, or add --launch cold."
	processStatsRemedy = "Record with a preset, or add the linux.process_stats data source to the config."
	profileableRemedy  = `Add <profileable android:shell="true"/> to its manifest, ` +
		"or use a debuggable app or a userdebug device."
	sideloadRemedy = "Run `capture fetch tracebox`, and record with --sideload."
	useAppRemedy   = "Use the app during the capture. `capture doctor --app` checks the rest."
)

var troubleWords = []string{
	" e perfetto", "e/perfetto", "error", "fail", "denied", "busy", "in use", "reject", "disconnect", "crash", "fatal",
	"resetting", "timed out", "timeout", "unable", "could not", "cannot", "not profileable", "unknown", "unsupported",
}

// troubleLines picks the lines of the device's log that are worth quoting: the last ones that sound like
// trouble or, with none of those, the very last ones.
func troubleLines(log string) []string {
	const maxTrouble, maxOther = 8, 3
	var trouble, other []string
	for line := range strings.Lines(log) {
		line = safetext.Line(strings.TrimSpace(line))
		switch {
		case line == "" || strings.HasPrefix(line, "---------"): // logcat's own headings
		case containsAny(strings.ToLower(line), troubleWords...):
			trouble = append(trouble, line)
		default:
			other = append(other, line)
		}
	}
	if len(trouble) > 0 {
		return trouble[max(0, len(trouble)-maxTrouble):]
	}
	return other[max(0, len(other)-maxOther):]
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func sentencePart(text string) string { return strings.TrimRight(strings.TrimSpace(text), ".") }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func seconds(dur trace.Nanos) string { return fmt.Sprintf("%.2f s", float64(max(0, dur))/1e9) }

// list joins names, leaving out all but the first few.
func list(names []string) string {
	const shown = 4
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
