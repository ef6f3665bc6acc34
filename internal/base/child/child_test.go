//go:build unix

package child

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// family is a shell and its background child. Both hold stdout, so it ends only when both have.
const family = "sleep 600 & echo started; wait"

func TestMain(m *testing.M) {
	if os.Getenv("TEST_BE_PARENT") != "" {
		cmd := exec.Command("sh", "-c", family)
		cmd.Stdout = os.Stdout
		_ = Run(cmd)
		return
	}
	m.Run()
}

// watch starts cmd, waits for the family, and returns a function that waits for its end.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (expectEnd func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := errors.Join(start(), w.Close(), r.SetDeadline(time.Now().Add(30*time.Second))); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		if _, err := io.ReadAll(r); err != nil {
			t.Fatalf("a process lives on: %v", err)
		}
	}
}

func TestFamilyEndsWhenWeAreKilled(t *testing.T) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "TEST_BE_PARENT=1")
	expectEnd := watch(t, parent, parent.Start)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	expectEnd()
}

func TestFamilyEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, "sh", "-c", family)
	var p *Process
	expectEnd := watch(t, cmd, func() (err error) {
		p, err = Start(cmd)
		return err
	})
	cancel()
	expectEnd()
	if p.Wait() == nil {
		t.Error("a killed program reported success")
	}
}

func TestRunReportsTheOutcome(t *testing.T) {
	if exit, ok := errors.AsType[*exec.ExitError](Run(exec.Command("sh", "-c", "exit 7"))); !ok || exit.ExitCode() != 7 {
		t.Errorf("got %v, want exit status 7", exit)
	}
	if err := Run(exec.Command("/no/such/program")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing program", err)
	}
}

func TestAJobsFamilyEndsWithIt(t *testing.T) {
	for name, script := range map[string]string{
		"stopped":          family,
		"ended by itself":  "sleep 600 & echo started",
		"deaf to the word": "trap '' TERM; " + family,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			cmd := exec.Command("sh", "-c", script)
			cmd.Stdout = w
			go func() {
				defer w.Close()
				_ = RunJob(ctx, cmd, Job{Grace: 100 * time.Millisecond})
			}()
			_ = r.SetDeadline(time.Now().Add(30 * time.Second))
			if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if name != "ended by itself" {
				cancel()
			}
			if _, err := io.ReadAll(r); err != nil {
				t.Errorf("a process lives on: %v", err)
			}
		})
	}
}
