package planted

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/test/rig"
)

// Recorder records the app on a guest.
type Recorder struct {
	guest   *rig.Guest
	capture string
}

// Install builds the app and pushes it. capture is the path of the program.
func Install(t testing.TB, guest *rig.Guest, capture string) Recorder {
	t.Helper()
	app, source := filepath.Join(t.TempDir(), "app"), filepath.Join(testenv.Root(t), "test", "planted", "testdata", "app.c")
	run(t, exec.Command(testenv.Program(t, "cc"), "-O1", "-Wno-unused-result", "-pthread", "-o", app, source))
	run(t, guest.Command(t.Context(), "push", app, "/tmp/planted"))
	guest.Shell(t, "mkfifo /tmp/planted-go /tmp/planted-done")
	return Recorder{guest, capture}
}

// Record writes the trace of one run to path.
func (r Recorder) Record(t testing.TB, plan Plan, path string) {
	t.Helper()
	pid := r.guest.Shell(t, fmt.Sprintf("(trap '' HUP; exec -a %s /tmp/planted %v) </dev/null >/dev/null 2>&1 & echo $!", App, plan))
	defer r.guest.Shell(t, "kill "+pid)
	capture := exec.Command(r.capture, "--preset", "cpu", "--app", App, "--no-analyze", "-o", path,
		"--", "adb", "shell", "echo >/tmp/planted-go; read </tmp/planted-done")
	capture.Env = append(os.Environ(), r.guest.Env()...)
	run(t, capture)
}

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
