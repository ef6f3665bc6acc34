package systrace_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/ingesttest"
)

const (
	header = "# tracer: nop\n#\n# entries-in-buffer/entries-written: 4/4   #P:4\n"
	first  = `          <idle>-0     (-----) [001] d..3  10.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=my [1] app next_pid=7 next_prio=110
      my [1] app-7     (    7) [001] ...1  10.250000: tracing_mark_write: B|7|draw: all
`
	second = `      my [1] app-7     (    7) [001] ...1  10.500000: tracing_mark_write: E|7
      my [1] app-7     (    7) [001] d..3  11.000000: sched_switch: prev_comm=my [1] app prev_pid=7 prev_prio=110 prev_state=S ==> next_comm=swapper/1 next_pid=0 next_prio=120
`
	plain = header + first + second
	html  = "<!DOCTYPE html>\n<title>Android System Trace</title>\n<script class=\"trace-data\" type=\"application/text\">\n" + plain + "  </script>\n</html>\n"
)

func deflate(text string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func describe(t *trace.Trace) (text string) {
	for _, s := range t.Slices.All() {
		text += fmt.Sprintf("%s %d+%d, ", t.Text(s.Name), s.TS/1e6, s.Dur/1e6)
	}
	return text + fmt.Sprintf("%d switches, cut off: %v", t.Sched.Len(), t.CutOff)
}

func TestFlagsMayTouchTheTime(t *testing.T) {
	got, err := ingest.Read(t.Context(), strings.NewReader(strings.NewReplacer("...1  ", "....", "d..3  ", "d...").Replace(plain)), ingest.Options{Tables: trace.SliceTable})
	if err != nil || got.Slices.Len() != 1 || got.Slices.At(0).TS != 10_250_000_000 {
		t.Errorf("got %v, %v", describe(got), err)
	}
}

func TestEveryFormGivesTheSameEvents(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain":              plain,
		"no header":          first + second,
		"cut at the start":   "te: E|7\n" + first + second,
		"an old kernel's":    regexp.MustCompile(`\(.{5}\) | [d.]\.\.\d`).ReplaceAllString(plain, ""),
		"HTML":               html,
		"from Windows":       strings.ReplaceAll(plain, "\n", "\r\n"),
		"returns alone":      strings.ReplaceAll(plain, "\n", "\r"),
		"returns, no header": strings.ReplaceAll(first+second, "\n", "\r"),
		"no last line end":   strings.TrimSuffix(plain, "\n"),
		"from PowerShell":    wide,
		"compressed":         "capturing trace... done\nTRACE:\n" + deflate(plain),
		"in two chunks":      "TRACE:\n" + deflate(header+first) + deflate(second),
		"through an old adb": strings.ReplaceAll("TRACE:\n"+deflate(plain), "\n", "\r\n"),
	} {
		if got := describe(ingesttest.Read(t, []byte(text))); got != "draw: all 10250+250, 2 switches, cut off: false" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestACutLineIsLeftOut(t *testing.T) {
	for _, text := range []string{plain[:len(plain)-20], strings.Split(html, "prev_state=S")[0]} {
		if got := describe(ingesttest.Read(t, []byte(text))); got != "draw: all 10250+250, 1 switches, cut off: true" {
			t.Error(got)
		}
	}
}

func TestALastLineCountsOnlyIfItIsSurelyWhole(t *testing.T) {
	const task, begin = "app-700 (700) [001] ...1 ", "10.000000: tracing_mark_write: B|700|"
	const before = task + begin + "first\n" + task + "10.000000: tracing_mark_write: E|700\n" + task + begin + "parse\n"
	for _, last := range []string{
		"tracing_mark_write: E|700",
		"sched_wakeup: comm=app pid=700 prio=120 target_cpu=001",
		"sched_switch: prev_comm=app prev_pid=700 prev_prio=120 prev_state=S ==> next_comm=b next_pid=9 next_prio=120",
	} {
		text := before + task + "10.250000: " + last
		if got, want := describe(ingesttest.Read(t, []byte(text))), describe(ingesttest.Read(t, []byte(text+"\n"))); got != want {
			t.Errorf("%s: got %s, want %s", last, got, want)
		}
		for end := len(before) + 1; end < len(text); end++ {
			if got := ingesttest.Read(t, []byte(text[:end])); !got.CutOff || got.Span.End >= 10.25e9 {
				t.Errorf("%q was read", text[len(before):end])
			}
		}
	}
	if !ingesttest.Read(t, []byte(before+task+"10.250000: tracing_mark_write: C|700|bytes|12")).CutOff {
		t.Error("a value that may lack digits was read")
	}
}

func TestAToolsClockMarkDoesNotStretchTheTrace(t *testing.T) {
	page := "<!DOCTYPE html>\n<title>Android System Trace</title>\n<script>\nvar linuxPerfData = \"\\\n" +
		strings.ReplaceAll(plain, "\n", "\\n\\\n") +
		"  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";\n</script>\n"
	if got := ingesttest.Read(t, []byte(page)); got.Span != (trace.Span{Start: 10e9, End: 11e9}) || got.CutOff {
		t.Errorf("it spans %v; cut off: %v", got.Span, got.CutOff)
	}
}

func TestDumpsOfOneRecordingAreNotJoinedOnes(t *testing.T) {
	for text, want := range map[string]int{
		header + first + header + second:                  1,
		plain + plain:                                     2,
		plain + strings.ReplaceAll(plain, "  1", "  501"): 2,
	} {
		if got := ingesttest.Read(t, []byte(text)).Contents.Sessions; got != want {
			t.Errorf("%d sessions in\n%s", got, text)
		}
	}
}

func TestLostEventsAreCounted(t *testing.T) {
	text := strings.Replace(header, "4/4", "4/9", 1) + first + "CPU:1 [LOST 20 EVENTS]\n" + second
	if lost := ingesttest.Read(t, []byte(text)).Loss.KernelEvents; lost != 25 {
		t.Errorf("%d lost", lost)
	}
}

func TestNoEventsAndABombAreRefused(t *testing.T) {
	for text, want := range map[string]string{header: "has no events", "TRACE:\n" + deflate(strings.Repeat(strings.Repeat("#", 1<<20)+"\n", 300)): "expands"} {
		if _, err := ingesttest.Try(t, []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	ingesttest.Fuzz(f, []byte(plain), []byte(html), []byte("TRACE:\n"+deflate(plain)))
}

func TestTheLimitOnMemoryHolds(t *testing.T) {
	ingesttest.ExpectTooLarge(t, func() []byte {
		text := []byte(header)
		for i := range 400_000 {
			text = fmt.Appendf(text, "app-7 (7) [001] ...1 %d.000000: tracing_mark_write: B|7|step %[1]d\n", 10+i)
		}
		return text
	})
}
