package planted

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/test/rig"
)

// leastRootShare is how much of its planned time a root must take. It loses some, as a throttled thread also runs.
const leastRootShare = 0.6

const maxAttempts = 3

// playScript records a run and prints its truth. It is one script, since the guest's clock does not wait for the host.
const playScript = `cd /tmp
rm -f trace
./planted plan |&
read -p ready || exit
perfetto=$(perfetto --background-wait --txt -c config.pbtxt -o trace 2>perfetto.log) || { cat perfetto.log; exit 1; }
print -p
read -p truth
kill $perfetto
while [ -d /proc/$perfetto ]; do sleep 0.1; done
print -p
wait
echo "$truth"`

// RecordMissing records the seeds from first to last that a folder lacks. It needs the rig only if there are any.
func RecordMissing(t testing.TB, dir string, first, last int) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	var guest *rig.Guest
	for seed := first; seed <= last; seed++ {
		path := runPath(dir, seed)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if guest == nil {
			guest = rig.BootSteady(t)
			install(t, guest)
		}
		record(t, guest, Compose(seed), path)
	}
}

func install(t testing.TB, guest *rig.Guest) {
	t.Helper()
	testdata := filepath.Join(testenv.Root(t), "test", "planted", "testdata")
	sources, err := filepath.Glob(filepath.Join(testdata, "app", "*.c"))
	must(t, err)
	program := filepath.Join(t.TempDir(), "planted")
	output(t, exec.Command(testenv.Program(t, "cc"), append(sources, "-O1", "-pthread", "-o", program)...))
	output(t, guest.Command(t.Context(), "push", program, filepath.Join(testdata, "config.pbtxt"), "/tmp/"))
}

// record writes the run's file last, so that a run which has one is complete.
func record(t testing.TB, guest *rig.Guest, plan Plan, path string) {
	t.Helper()
	run := Run{Plan: plan, Truth: play(t, guest, plan)}
	trace := output(t, guest.Command(t.Context(), "exec-out", "cat /tmp/trace"))
	must(t, os.WriteFile(tracePath(path), compress(t, trace), 0o644))
	text, err := json.MarshalIndent(run, "", "  ")
	must(t, err)
	must(t, os.WriteFile(path, append(text, '\n'), 0o644))
}

// play leaves a trace on the guest. Now and then the scheduler lets a waiter overtake the thread that should have
// held it up, and the plan is played again.
func play(t testing.TB, guest *rig.Guest, plan Plan) (truth Truth) {
	t.Helper()
	plannedMillis := plan.Root.Millis * float64(plan.Episode.Count)
	for range maxAttempts {
		printed := guest.Shell(t, "cat >/tmp/plan <<'END'\n"+plan.script()+"END\n"+playScript)
		if err := json.Unmarshal([]byte(printed), &truth); err != nil {
			t.Fatalf("seed %d (%v) printed no truth:\n%s", plan.Seed, plan, printed)
		}
		if plan.IsHealthy() || truth.RootMillis >= leastRootShare*plannedMillis {
			return truth
		}
		t.Logf("seed %d: the root took %.0f ms of the planned %.0f", plan.Seed, truth.RootMillis, plannedMillis)
	}
	t.Fatalf("seed %d (%v) never went as planned", plan.Seed, plan)
	return truth
}

func compress(t testing.TB, data []byte) []byte {
	t.Helper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(data)
	must(t, err)
	must(t, writer.Close())
	return compressed.Bytes()
}

// output returns what a command prints. The test fails if the command does.
func output(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return stdout
}
