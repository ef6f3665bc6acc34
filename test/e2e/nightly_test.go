package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
)

// The steps that run capture are those of the file, and the first is killed part way.
func TestTheExampleWorkflow(t *testing.T) {
	t.Parallel()
	bash, dir := testenv.Program(t, "bash"), t.TempDir()
	workflow, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "github", "nightly.yml"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"base.apk": "slow-start=0s", "new.apk": "slow-start=80ms"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	lab := simtest.Start(t, simulator.DeviceSpec{SmallTrace: true}, simulator.DeviceSpec{SmallTrace: true})
	env := append(strings.Fields("APP=com.example RUNS=3 HISTORY=history GITHUB_SHA=abc GITHUB_RUN_NUMBER=7 GITHUB_STEP_SUMMARY=summary.md CAPTURE_COOLDOWN=0s"),
		"ADB_SERVER_SOCKET=tcp:"+lab.Addr(), "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	scripts := regexp.MustCompile(`run: \|\n((?: {10}.*\n)+)`).FindAllStringSubmatch(string(workflow), -1)
	step := func(i int) *process { return spawn(t, dir, env, bash, "-e", "-c", scripts[i][1]) }

	command := regexp.MustCompile(`(?s)capture .*--resume`).FindString(scripts[1][1])
	spawn(t, dir, env, bash, "-c", "exec "+command).await("run 2/3] Recording").signal(os.Kill).expect(killed)
	step(1).expect(0, "Saved 12 of 12")
	step(2).expect(4, "1 check failed")
	step(3).expect(0, "only one build")
	step(4).expect(0)
	if summary, _ := os.ReadFile(filepath.Join(dir, "summary.md")); !strings.Contains(string(summary), "Analytics.init") {
		t.Errorf("the summary:\n%s", summary)
	}
	for _, phone := range lab.Devices() {
		if left := simtest.Leftovers(phone); len(left) > 0 {
			t.Errorf("left: %v", left)
		}
	}
}

func TestALeaseOnTheRig(t *testing.T) {
	s := newStation(t, 34)
	holder := s.capture("-p", "cpu", "--wait", "1s", "-o", "first's.pb").await("Recording")
	s.capture("-p", "cpu", "--wait", "1s", "-o", "second.pb").expect(1, "another job holds the device", "first's.pb")
	holder.signal(os.Kill).expect(killed)
	s.capture("-p", "cpu", "--wait", "30s", "-t", "500ms", "-o", "second.pb").expect(0)
	s.capture("stop", "--leftovers", "--discard").expect(0)
	s.expectClean()
}
