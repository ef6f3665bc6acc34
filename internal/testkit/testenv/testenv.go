// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			t.Fatal("no go.mod above the working folder")
		}
		dir = filepath.Dir(dir)
	}
}

// Shared returns a path in the folder of public traces and configs that lies beside the
// repository, and skips the test when it is not there.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no ../shared/%s", name)
	}
	return path
}

// Program returns the path of an installed program, or ends the test as Missing does.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Missing skips the test. Under .ci/run, which installs everything, it fails it instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("TEST_REQUIRE_TOOLS") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Traces lists the traces that are committed, which the rig recorded, and those of ../shared/traces
// if it is there.
func Traces(t testing.TB) []string {
	t.Helper()
	committed, _ := filepath.Glob(filepath.Join(Root(t), "testdata", "*.pftrace"))
	if len(committed) == 0 {
		t.Fatal("no traces in testdata")
	}
	public, _ := filepath.Glob(filepath.Join(Root(t), "..", "shared", "traces", "*.pftrace"))
	return append(committed, public...)
}

// Eventually waits for something that another process or a simulated device does, and that has no
// signal of its own. It fails the test after a minute.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	timeout, ticker := time.After(time.Minute), time.NewTicker(2*time.Millisecond)
	defer ticker.Stop()
	for !happened() {
		select {
		case <-ticker.C:
		case <-timeout:
			t.Fatalf("still waiting for %s", what)
		}
	}
}
