package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/test/rig"
)

func TestTheGoExample(t *testing.T) {
	t.Parallel()
	lab, dir := simtest.Start(t, simulator.DeviceSpec{}, simulator.DeviceSpec{State: "offline"}), t.TempDir()
	spawn(t, testenv.Root(t), []string{"ADB_SERVER_SOCKET=tcp:" + lab.Addr()}, "go", "run", "./examples/lab", "-time", "200ms", "-dir", dir, "com.example").
		expect(0, "sim-1: good", "sim-2: device is offline")
	if saved, _ := filepath.Glob(filepath.Join(dir, "*.pftrace")); len(saved) != 1 {
		t.Errorf("saved %v", saved)
	}
}

// playbook runs the example on local hosts, each with the adb server at one address.
func playbook(t *testing.T, options string, servers ...string) (*process, string) {
	ansible, dir := testenv.Program(t, "ansible-playbook"), t.TempDir()
	inventory := "[lab]\n"
	for i, server := range servers {
		inventory += fmt.Sprintf("host%d ansible_connection=local ansible_python_interpreter=auto_silent adb_server=%s capture_home=%s/host%[1]d\n", i+1, server, dir)
	}
	if err := os.WriteFile(filepath.Join(dir, "inventory.ini"), []byte(inventory), 0o666); err != nil {
		t.Fatal(err)
	}
	gathered := filepath.Join(dir, "gathered")
	return spawn(t, dir, []string{"LC_ALL=C.UTF-8", "ANSIBLE_HOME=" + dir}, ansible, "-i", "inventory.ini",
		filepath.Join(testenv.Root(t), "examples", "ansible", "capture.yml"),
		"-e", fmt.Sprintf(`{"capture_binary": %q, "results_dir": %q, "capture_options": %s}`, binary, gathered, options)), gathered
}

func expectTraces(t *testing.T, dir string, want int) {
	t.Helper()
	captures, err := results.Load(dir)
	for _, capture := range captures {
		if capture.Trace != nil {
			if info, err := os.Stat(capture.Trace.Path); err == nil && info.Size() == capture.Trace.Bytes {
				want--
			}
		}
	}
	if err != nil || want != 0 {
		t.Errorf("%d traces are missing from %d captures: %v", want, len(captures), err)
	}
}

func TestThePlaybookGathersEvenFromAHostThatFails(t *testing.T) {
	testenv.SkipUnlessExhaustive(t, "Ansible starts Python for every task")
	t.Parallel()
	healthy := simtest.Start(t, simulator.DeviceSpec{}, simulator.DeviceSpec{})
	ailing := simtest.Start(t, simulator.DeviceSpec{}, simulator.DeviceSpec{State: "unauthorized"})
	p, gathered := playbook(t, `{"app": "com.example", "preset": "startup", "launch": "cold"}`, healthy.Addr(), ailing.Addr())
	p.expect(2, "capture exited with 5")
	expectTraces(t, gathered, 3)
	spawn(t, gathered, nil, binary, "compare", ".", ".").expect(0, "startup.duration_ms")
}

func TestThePlaybookOnTwoRealServers(t *testing.T) {
	first, second := guests.Get(t, 34), rig.Boot(t, 34)
	p, gathered := playbook(t, `{"preset": "cpu", "time": "1s"}`, first.ServerAddress, second.ServerAddress)
	p.expect(0)
	expectTraces(t, gathered, 2)
}
