package trace

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const (
	openInUI   = "open it at https://ui.perfetto.dev, or record a new trace with capture"
	copyAgain  = "copy it from the device again with `adb pull`"
	notATrace  = "this is %s, not a Perfetto trace; %s"
	nameATrace = "name a trace recorded by capture or perfetto"
)

// checkIsTrace looks at the start of a file, and says what it is if it is no trace.
func checkIsTrace(head []byte) error {
	switch {
	case len(head) == 0:
		return errors.New("the file is empty; the recording failed, was killed, or waited for a trigger that never fired")
	case hasPrefix(head, "\r\n", "\r\r\n") && !isText(head):
		return errors.New("its line ends were rewritten, as `adb shell cat` does to a trace; " + copyAgain)
	case hasPrefix(head, "\xff\xfe", "\xfe\xff"):
		return errors.New("this is UTF-16 text; if it was a trace, PowerShell's > has ruined it: " + copyAgain)
	}
	kind, remedy := binaryKind(head)
	switch {
	case kind != "":
	case isText(head):
		kind, remedy = textKind(head)
	case uint64(head[0]) != firstPacketTag:
		kind, remedy = "an unknown kind of file", nameATrace
	case !startsWithPacket(head):
		kind, remedy = "some other protobuf file, such as a binary config or a pprof profile", nameATrace
	default:
		return nil
	}
	return fmt.Errorf(notATrace, kind, remedy)
}

// startsWithPacket tells a trace from other messages whose first field is a message. Theirs mostly
// start with a number, where a packet's fields 1 and 2 are messages.
func startsWithPacket(head []byte) bool {
	length, start := varint(head, 1)
	if length == 0 || start >= len(head) {
		return true
	}
	return uint64(head[start]) != 1<<3|varintType && uint64(head[start]) != 2<<3|varintType
}

func binaryKind(head []byte) (kind, remedy string) {
	const tarMagicAt = 257
	switch {
	case hasPrefix(head, "PERFILE2", "SIMPLEPERF"):
		return "a perf or simpleperf recording", openInUI
	case hasPrefix(head, "*version\n", "SLOW"):
		return "an ART method trace", openInUI
	case hasPrefix(head, "JAVA PROFILE"):
		return "an hprof heap dump", "open it in Android Studio"
	case hasPrefix(head, "TRACE:\n", "capturing trace"):
		return "the output of atrace", openInUI
	case hasPrefix(head, "\xfd7zXZ", "BZh", "7z\xbc\xaf", "Rar!", "\x04\x22\x4d\x18"):
		return "an archive other than gzip, zstd or zip", "unpack it first"
	case len(head) > tarMagicAt && hasPrefix(head[tarMagicAt:], "ustar"):
		return "a tar archive", "unpack it first"
	case !slices.ContainsFunc(head, func(c byte) bool { return c != 0 }):
		return "a run of zero bytes", copyAgain
	}
	return "", ""
}

func textKind(head []byte) (kind, remedy string) {
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")))
	contains := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	switch {
	case hasPrefix(head, "<"):
		return "an HTML file, such as a systrace report or a download page", "if it is a systrace, " + openInUI
	case hasPrefix(head, "{", "[{", "[\n", "[\r", "[ ", "[]"):
		return "a JSON file", "if it is a Chrome JSON trace, " + openInUI
	case contains("# tracer:"):
		return "a systrace or ftrace text file", openInUI
	case hasPrefix(head, "version https://git-lfs"):
		return "a Git LFS pointer", "fetch the real file with `git lfs pull`"
	case contains("data_sources") || contains("buffers"):
		return "a text file that looks like a trace config", "record with it by `capture -c FILE`"
	}
	return "a text file", nameATrace
}

// isText reports that there is no control character. Every trace has some in its first packet.
func isText(head []byte) bool {
	return !slices.ContainsFunc(head, func(c byte) bool {
		return c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\x1b'
	})
}
