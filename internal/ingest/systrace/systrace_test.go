package systrace_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/trace"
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

func TestEveryFormGivesTheSameEvents(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain":              plain,
		"no header":          first + second,
		"cut at the start":   "te: E|7\n" + first + second,
		"an old kernel's":    regexp.MustCompile(`\(.{5}\) | [d.]\.\.\d`).ReplaceAllString(plain, ""),
		"HTML":               html,
		"from Windows":       strings.ReplaceAll(plain, "\n", "\r\n"),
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
