// Package e2e runs the built program as its users do: on the rig, from the manual, and from Ansible.
package e2e

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/test/rig"
)

var (
	guests rig.Pool
	// binary is the program, built once for all tests.
	binary string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "capture-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	defer guests.Close()
	if binary = filepath.Join(dir, "capture"); runtime.GOOS == "windows" {
		binary += ".exe"
	}
	// With the settings of the tests themselves, nothing is compiled again.
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../../cmd/capture")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	testenv.OverlapWaits()
	m.Run()
}

// process is a program that a test watches.
type process struct {
	*exec.Cmd
	t *testing.T

	mu     sync.Mutex
	output strings.Builder
}

// Write gathers both of the process's streams.
func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// spawn starts a program in dir, with env added to the environment.
func spawn(t *testing.T, dir string, env []string, program string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), program, args...), t: t}
	p.Dir, p.Env, p.Stdout, p.Stderr, p.WaitDelay = dir, append(os.Environ(), env...), p, p, time.Second
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

func (p *process) await(text string) *process {
	p.t.Helper()
	for began := time.Now(); !strings.Contains(p.text(), text); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			p.t.Fatalf("no %q in:\n%s", text, p.text())
		}
	}
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatalf("%v after:\n%s", err, p.text())
	}
	return p
}

// expect waits for the end, checks the exit code and the output, and returns the output.
func (p *process) expect(code int, texts ...string) string {
	p.t.Helper()
	_ = p.Wait()
	if p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s: %v, want exit %d:\n%s", p.Args, p.ProcessState, code, p.text())
	}
	for _, text := range texts {
		if !strings.Contains(p.text(), text) {
			p.t.Fatalf("%s: no %q in:\n%s", p.Args, text, p.text())
		}
	}
	return p.text()
}

// station is the guest, and a folder to record into.
type station struct {
	*rig.Guest
	t   *testing.T
	dir string
}

func newStation(t *testing.T, sdk int) *station {
	s := &station{guests.Get(t, sdk), t, t.TempDir()}
	s.Shell(t, "rm -f /data/local/tmp/capture-* /data/misc/perfetto-traces/capture-*")
	return s
}

func (s *station) capture(args ...string) *process {
	s.t.Helper()
	return spawn(s.t, s.dir, s.Env(), binary, args...)
}

func (s *station) expectClean() {
	s.t.Helper()
	if left := s.Shell(s.t, "ls /data/local/tmp /data/misc/perfetto-traces | grep capture-; pidof perfetto; perfetto --query | grep capture-; true"); left != "" {
		s.t.Errorf("left on the guest: %s", left)
	}
}

// count returns the number that a query gives.
func (s *station) count(trace, sql string) int {
	s.t.Helper()
	output := s.capture("query", "--format", "csv", trace, sql).expect(0)
	// The output has stderr too, where a query names the events that it lacks.
	rows, _ := csv.NewReader(strings.NewReader(regexp.MustCompile(`(?m)^warning: .* has events that .*\n`).ReplaceAllString(output, ""))).ReadAll()
	if len(rows) != 2 {
		s.t.Fatalf("%s gave:\n%s", sql, output)
	}
	n, _ := strconv.Atoi(rows[1][0])
	return n
}
