package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/utf8text"
	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/format/hprof"
	"github.com/capture/capture/internal/format/stackdump"
)

const (
	copyAgain  = "copy it from the device again with `adb pull`"
	notATrace  = "this is %s, not a Perfetto trace; %s"
	otherJSON  = "a JSON file with no trace events"
	showInUI   = "`capture open` shows it in the Perfetto UI"
	nameATrace = "name a trace recorded by capture or perfetto"
)

// otherKind is a kind of file that is not read, or not by this command.
type otherKind struct {
	start        *regexp.Regexp
	name, remedy string
}

// textKinds go by how a text starts. The first that matches names it.
var textKinds = []otherKind{
	{regexp.MustCompile(`^<\?xml[^>]*>\s*<trace-query-result`), "an export of Instruments", showInUI},
	{regexp.MustCompile(`^<`), "an HTML file, such as a download page", nameATrace},
	{
		regexp.MustCompile(`(?s)^\{\s*"(context"\s*:.*"(build|cpuCoreCount)"|benchmarks"\s*:)`), "Macrobenchmark's result",
		"give two of them to `capture compare`, or analyze the .perfetto-trace files that the test saved beside it",
	},
	{regexp.MustCompile(`^(\{|\[\s*[{\]"]|\[\s*$)`), otherJSON, nameATrace},
	{regexp.MustCompile(`^# ninja log`), "Ninja's build log", showInUI},
	{regexp.MustCompile(`^[^\n;]+;[^\n]*[^\n ] \d+(\r?\n|$)`), "a list of folded stacks", showInUI},
	{regexp.MustCompile(`^(#.*\n)*.+ \d+\.\d+: .*\n\s+[0-9a-f]+ .*\(`), "the output of `perf script`", showInUI},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer", "fetch the real file with `git lfs pull`"},
	{
		regexp.MustCompile(`(?m)^packet\s*:?\s*\{`), "a trace printed as text",
		"name the binary file that it was printed from, or make one with `protoc --encode=perfetto.protos.Trace perfetto_trace.proto`",
	},
	{
		regexp.MustCompile(`(?m)^Applications Graphics Acceleration Info|^\*\* Graphics info for pid|^---PROFILEDATA---|^Flags,(FrameTimelineVsyncId,)?IntendedVsync`),
		"the output of `dumpsys gfxinfo`", "record the same frames, with their causes, by `capture --preset frames --app PACKAGE`",
	},
	{
		regexp.MustCompile(`(?m)^Battery History\b|^Statistics since last|^Daily stats:|^Discharge step durations|^\d+,0,i,vers,|^\d+,hsp,`),
		"the output of `dumpsys batterystats`", "record what drains the battery by `capture --preset battery --app PACKAGE`",
	},
	{
		regexp.MustCompile(`(?m)^\s*(\w+\s*:\s*\w+\s+)*(buffers|data_sources)\s*:?\s*[{<\[]`),
		"a text file that looks like a trace config", "record with it by `capture -c FILE`",
	},
}

// forUI matches the start of what the Perfetto UI may read though capture does not, besides the kinds whose remedy
// says so: Firefox's profiles, JSON with only ftrace's text, batterystats' checkin, and protobuf such as pprof's.
var forUI = regexp.MustCompile(`^\s*\{\s*"(meta|libs)"|"(systemTraceEvents|traceEvents)"|^\d+,0,i,vers,|^\n.*[\x00-\x08\x10-\x1a]`)

// noTraceError is about a file that the Perfetto UI could not show either.
type noTraceError struct{ error }

func (e noTraceError) Unwrap() error { return e.error }

// IsNoTrace reports whether a load failed on such a file.
func IsNoTrace(err error) bool {
	_, isSo := errors.AsType[noTraceError](err)
	return isSo || errors.Is(err, container.ErrCorrupt)
}

// whatIsIt says what a file that holds nothing to read is, and what to do with it.
func whatIsIt(head []byte) error {
	err := describe(head)
	if strings.HasSuffix(err.Error(), showInUI) || forUI.Match(head) || stackdump.RecognizeLog(head) {
		return err
	}
	return noTraceError{err}
}

func describe(head []byte) error {
	text := textOf(head)
	switch {
	case len(head) == 0:
		return errors.New("the file is empty; the recording failed, was killed, " +
			"or waited for a trigger that never fired")
	case hprof.IsPackedByTailor(head):
		return hprof.ErrStripped
	case container.HasPrefix(head, "\r\n", "\r\r\n") && !container.IsText(head):
		return errors.New("its line ends were rewritten, as `adb shell cat` does to a trace; " + copyAgain)
	case container.HasPrefix(head, "\xff\xfe", "\xfe\xff") && textKind(text).name == "" && !stackdump.RecognizeLog(head):
		return errors.New("this is UTF-16 text; if it was a trace, PowerShell's > has ruined it: " + copyAgain)
	}
	const firstFieldIsAMessage = 1<<3 | 2 // as a protobuf tag
	kind := otherKind{name: "an unknown kind of file", remedy: nameATrace}
	switch {
	case container.HasPrefix(head, "\xfd7zXZ", "BZh", "7z\xbc\xaf", "Rar!", "\x04\x22\x4d\x18"):
		kind.name, kind.remedy = "an archive other than gzip, zstd, zip or tar", "unpack it first"
	case container.HasPrefix(head, "\x17\x08\x44tracing"):
		kind.name, kind.remedy = "trace-cmd's binary file", "make text of it with `trace-cmd report -N FILE > trace.txt`, and name that"
	case container.HasPrefix(head, "\x10\x00\x04FxT\x16\x00"):
		kind.name, kind.remedy = "a Fuchsia trace", showInUI
	case !slices.ContainsFunc(head, func(c byte) bool { return c != 0 }):
		kind.name, kind.remedy = "a run of zero bytes", copyAgain
	case stackdump.RecognizeLog(head):
		kind.name, kind.remedy = "a logcat with no crash and no ANR in it", "record the log with the rest by `capture --preset +logcat`"
	case container.IsText(text):
		kind = cmp.Or(textKind(text), otherKind{name: "a text file", remedy: nameATrace})
	case head[0] == firstFieldIsAMessage:
		kind.name = "some other protobuf file, such as a binary config or a pprof profile"
	}
	return fmt.Errorf(notATrace, kind.name, kind.remedy)
}

func textOf(head []byte) []byte { return bytes.TrimSpace(utf8text.Decode(head)) }

// textKind is zero for text of no known kind.
func textKind(text []byte) otherKind {
	for _, kind := range textKinds {
		if kind.start.Match(text) {
			return kind
		}
	}
	return otherKind{}
}

// isPlainText reports whether data starts as text of no known kind.
func isPlainText(head []byte) bool {
	text := textOf(head)
	return len(text) > 0 && container.IsText(text) && textKind(text).name == ""
}
