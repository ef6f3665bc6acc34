package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
)

// examples returns a page's lines that run capture, from its sh blocks. Commands that need
// something that a test lacks, such as a network, belong in a console block.
func examples(page string) []string {
	var lines []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		pending := ""
		for line := range strings.Lines(strings.ReplaceAll(block[1], "go run ./cmd/capture", "capture")) {
			pending += line
			if strings.HasSuffix(line, "\\\n") || strings.Count(pending, `"`)%2 == 1 {
				continue
			}
			if regexp.MustCompile(`(^|\$\(|\| |=\S* )capture `).MatchString(pending) {
				lines = append(lines, strings.TrimSpace(pending))
			}
			pending = ""
		}
	}
	return lines
}

// sampleFolder makes the files that the manual's examples name.
func sampleFolder(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"config.pbtx": `buffers { size_kb: 8192 } data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" } } }`,
		"a.apk":       "version-code=1", "b.apk": "slow-start=20ms",
		"query.sql":   "SELECT COUNT(*) FROM slice;",
		"mapping.txt": "com.example.Feed -> a.b:\n    void bind() -> a\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var recordings []*process
	record := func(devices int, args ...string) {
		lab := simtest.Start(t, make([]simulator.DeviceSpec, devices)...)
		recordings = append(recordings, spawn(t, dir, nil, binary, append(args, "--server", lab.Addr(), "-a", "com.example", "--launch", "cold")...))
	}
	for _, name := range []string{"trace.pb", "before.pb", "after.pb"} {
		record(1, "-p", "cpu,apps,frames,startup,gc,memory,power,gpu,logcat,callstacks,native-heap,java-alloc", "-o", name)
	}
	record(10, "--all", "-p", "startup", "-o", "baseline/")
	record(10, "--all", "-p", "startup", "-o", "results/")
	for _, p := range recordings {
		p.expect(0)
	}
	return dir
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	root, samples := testenv.Root(t), sampleFolder(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "CONTRIBUTING.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			dir, home := t.TempDir(), t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(samples)); err != nil {
				t.Fatal(err)
			}
			lab := simtest.Start(t, simulator.DeviceSpec{Model: "Pixel 8", SDK: 35})
			env := []string{
				"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=",
				"ADB_SERVER_SOCKET=tcp:" + lab.Addr(), "ANDROID_SERIAL=", "CAPTURE_NO_BROWSER=1", "CAPTURE_UI_WAIT=100ms", "CAPTURE_COOLDOWN=0s",
			}
			for _, line := range examples(string(text)) {
				runExample(t, dir, env, line)
			}
		})
	}
}

// runExample cuts recordings short, and accepts the exit codes of checks, which depend on the data.
func runExample(t *testing.T, dir string, env []string, line string) {
	if strings.Contains(line, "svg") {
		testenv.Program(t, "dot")
	}
	short := regexp.MustCompile(`(--time|-t) \d+[smh]\b`).ReplaceAllString(line, "$1 300ms")
	short = regexp.MustCompile(`--runs \d+`).ReplaceAllString(short, "--runs 2")
	if !strings.Contains(line, "capture start") && !strings.Contains(line, "--launch") {
		env = append(slices.Clone(env), "CAPTURE_TIME=300ms")
	}
	p := spawn(t, dir, env, "sh", "-c", short)
	_ = p.Wait()
	code := p.ProcessState.ExitCode()
	checks := strings.Contains(line, "--budget") || strings.Contains(line, "--fail-over")
	if strings.Contains(line, "capture open") && code == 1 {
		// There is no browser. All else must have worked: the trace is on offer, and that is the only error.
		errs := regexp.MustCompile(`(?m)^capture: .*`).FindAllString(p.text(), -1)
		if len(errs) == 1 && strings.HasPrefix(errs[0], "capture: no browser fetched") && strings.Contains(p.text(), "http://127.0.0.1:") {
			return
		}
	}
	if code != 0 && (code != 4 || !checks) {
		t.Errorf("%s\nexit %d:\n%s", line, code, p.text())
	}
}
