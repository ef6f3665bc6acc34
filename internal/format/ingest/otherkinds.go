package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/utf8text"
	"github.com/capture/capture/internal/format/container"
)

const (
	openInUI   = "open it at https://ui.perfetto.dev, or record a new trace with capture"
	copyAgain  = "copy it from the device again with `adb pull`"
	notATrace  = "this is %s, not a Perfetto trace; %s"
	nameATrace = "name a trace recorded by capture or perfetto"
)

// whatIsIt says what a file that no format recognises is, and what to do with it.
func whatIsIt(head []byte) error {
	switch {
	case len(head) == 0:
		return errors.New("the file is empty; the recording failed, was killed, " +
			"or waited for a trigger that never fired")
	case container.HasPrefix(head, "\r\n", "\r\r\n") && !container.IsText(head):
		return errors.New("its line ends were rewritten, as `adb shell cat` does to a trace; " + copyAgain)
	case container.HasPrefix(head, "\xff\xfe", "\xfe\xff"):
		return errors.New("this is UTF-16 text; if it was a trace, PowerShell's > has ruined it: " + copyAgain)
	}
	const firstFieldIsAMessage = 1<<3 | 2 // as a protobuf tag
	kind, remedy := binaryKind(head)
	switch {
	case kind != "":
	case container.IsText(head):
		kind, remedy = textKind(head)
	case head[0] != firstFieldIsAMessage:
		kind, remedy = "an unknown kind of file", nameATrace
	default:
		kind, remedy = "some other protobuf file, such as a binary config or a pprof profile", nameATrace
	}
	return fmt.Errorf(notATrace, kind, remedy)
}

func binaryKind(head []byte) (kind, remedy string) {
	switch {
	case container.HasPrefix(head, "\xfd7zXZ", "BZh", "7z\xbc\xaf", "Rar!", "\x04\x22\x4d\x18"):
		return "an archive other than gzip, zstd, zip or tar", "unpack it first"
	case !slices.ContainsFunc(head, func(c byte) bool { return c != 0 }):
		return "a run of zero bytes", copyAgain
	}
	return "", ""
}

func textKind(head []byte) (kind, remedy string) {
	head = bytes.TrimSpace(utf8text.Decode(head))
	contains := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	switch {
	case container.HasPrefix(head, "<"):
		return "an HTML file, such as a download page", nameATrace
	case container.HasPrefix(head, "{", "[{", "[\n", "[\r", "[ ", "[]"):
		return "a JSON file", "if it is a Chrome JSON trace, " + openInUI
	case container.HasPrefix(head, "version https://git-lfs"):
		return "a Git LFS pointer", "fetch the real file with `git lfs pull`"
	case contains("data_sources") || contains("buffers"):
		return "a text file that looks like a trace config", "record with it by `capture -c FILE`"
	}
	return "a text file", nameATrace
}
