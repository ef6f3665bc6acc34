package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/sim/tracegen"
)

// absentUI is never contacted: these tests start no browser.
const absentUI = "--ui-origin=http://127.0.0.1:1"

// traceWithTwoLongSlices has findings at 100 s and, less bad, at 102 s.
func traceWithTwoLongSlices(t *testing.T) string {
	t.Helper()
	g := tracegen.New()
	g.Config(tracegen.ConfigOf([]string{"linux.ftrace"}, "com.example"))
	g.Process(50, "com.android.systemui").Thread(51, "RenderThread")
	main := g.Process(100, "com.example")
	main.Thread(101, "RenderThread")
	main.Thread(109, "RenderThread")
	main.Slice(100*tracegen.Sec, 900*tracegen.Ms, "load")
	main.Slice(102*tracegen.Sec, 300*tracegen.Ms, "save")
	return g.File(t)
}

// startOpen runs capture open. It returns the address that is printed, and a function that
// presses Ctrl-C if asked to and waits for the end.
func startOpen(t *testing.T, args ...string) (address string, end func(interrupt bool) seen) {
	t.Helper()
	stdout, printed := io.Pipe()
	var stderr syncBuffer
	signals, done := make(chan os.Signal, 1), make(chan int, 1)
	go func() {
		defer printed.Close()
		done <- run(t.Context(), append([]string{"open", "--no-browser", "--ui-route=page", absentUI}, args...),
			&console.Console{Stdout: printed, Stderr: &stderr, Signals: func() <-chan os.Signal { return signals }})
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("no address was printed: %s", stderr.String())
	}
	return strings.TrimSpace(line), func(interrupt bool) seen {
		if interrupt {
			signals <- os.Interrupt
		}
		return seen{<-done, line, stderr.String()}
	}
}

func fetchOpened(t *testing.T, address string) seen {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return seen{stdout: string(body)}
}

func TestOpenShowsAFindingWithTheAppsThreadsAndEndsByItself(t *testing.T) {
	path := traceWithTwoLongSlices(t)
	for flag, want := range map[string]string{"--app=com.example": "ts=100000000000", "--finding=2": "ts=102000000000"} {
		address, end := startOpen(t, path, flag)
		page := fetchOpened(t, address).expect(t, exitOK, want, "example%20100", "RenderThread%20101")
		if strings.Contains(page.stdout, "%20109") || strings.Contains(page.stdout, "%2051") {
			t.Errorf("another RenderThread is pinned:\n%s", page.stdout)
		}
		saved, _ := os.ReadFile(path)
		if served := fetchOpened(t, strings.Replace(address, "/view/", "/", 1)).stdout; !bytes.Equal([]byte(served), saved) {
			t.Error("the trace was not served as it is")
		}
		end(false).expect(t, exitOK, "The browser has 1 trace")
	}
}

func TestOpenServesTheReportOverSSH(t *testing.T) {
	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 22")
	address, end := startOpen(t, traceWithTwoLongSlices(t), "--report")
	fetchOpened(t, address).expect(t, exitOK, "Open in Perfetto", "?finding=2")
	end(true).expect(t, exitOK, "ssh -N -L ", "192.0.2.7")
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	dir, path := t.TempDir(), traceWithTwoLongSlices(t)
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
	notes, large := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "large.pb")
	for _, file := range []string{notes, large} {
		if err := os.WriteFile(file, []byte("some notes\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(large, 512e6); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		args []string
		code int
		want string
	}{
		{nil, exitUsage, "capture open trace.pb"},
		{[]string{"missing.pb"}, exitUsage, "cannot open missing.pb"},
		{[]string{dir}, exitUsage, "not a file"},
		{[]string{notes}, exitUsage, "notes.txt"},
		{[]string{path, "--finding=9"}, exitUsage, "has 2 findings"},
		{[]string{path, "--finding=0"}, exitUsage, "counts from 1"},
		{[]string{path, "--ui-origin=localhost"}, exitUsage, "not the address"},
		{[]string{path, "--ui-route=usb"}, exitUsage, "trace_processor"},
		{[]string{path, "--ui-route=trace_processor"}, exitFault, "capture fetch trace_processor"},
		{[]string{large}, exitFault, "too much for a browser tab"},
		{[]string{path, "--ui-route=page"}, exitFault, "no browser fetched the trace"},
	} {
		runCapture(t, append([]string{"open", "--no-browser", "--ui-wait=20ms", absentUI}, tc.args...)...).expect(t, tc.code, tc.want)
	}
}

func TestOpenHandsOverATraceInAnArchiveAndWhatOnlyTheUIReads(t *testing.T) {
	dir := t.TempDir()
	trace, _ := os.ReadFile(traceWithTwoLongSlices(t))
	const gecko = `{"meta": {"version": 24}, "threads": []}`
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, data := range map[string][]byte{"runs/a.pb": trace, "runs/b.pb": tracegen.New().Bytes(), "runs/c.pb": trace, "firefox.json": []byte(gecko)} {
		w, _ := archive.Create(name)
		_, _ = w.Write(data)
	}
	archive.Close()
	files := map[string]string{
		"runs.zip": zipped.String(), "firefox.json": gecko, "stacks.folded": "main;draw 12\nmain;load 3\n", "build.ninja_log": "# ninja log v5\n",
		"perf.txt": "app 100 [001] 12.345678: 250000 cpu-clock:\n\t    7f00 draw+0x1 (/lib/libapp.so)\n", "zircon.fxt": "\x10\x00\x04FxT\x16\x00",
		"logcat.txt": "03-01 10:00:00.100  5  5 I Wifi    : no buffers left\n", "cpu.pprof": "\n\x04\x08\x01\x10\x02",
	}
	want := map[string]string{"runs.zip#a.pb": string(trace), "runs.zip#firefox.json": gecko}
	for name, data := range files {
		if want[name] = data; os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for name, data := range want {
		address, end := startOpen(t, filepath.Join(dir, name))
		says := "opening it without findings"
		if page := fetchOpened(t, address); data == string(trace) {
			says = "finding 1"
			page.expect(t, exitOK, "ts=100000000000", "<title>a.pb")
		}
		if served := fetchOpened(t, strings.Replace(address, "/view/", "/", 1)).stdout; served != data {
			t.Errorf("%s was served as %.40q", name, served)
		}
		end(false).expect(t, exitOK, says)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	runCapture(t, "open", "--no-browser", absentUI, filepath.Join(dir, "runs.zip#d.pb")).expect(t, exitUsage, "no trace named")
	runCapture(t, "open", "--no-browser", absentUI, "--report", filepath.Join(dir, "firefox.json")).expect(t, exitUsage, "firefox.json")
}
