package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
)

const benchmarkResults = `{"context": {"build": {"model": "Pixel", "fingerprint": "f"}},
"benchmarks": [{"name": "cold", "className": "a.Start", "metrics": {"timeToInitialDisplayMs": {"runs": [1, 2, 3]}}}]}`

// filesHere returns the content of every file below the working folder.
func filesHere(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestNoOutputReplacesWhatACommandFinds(t *testing.T) {
	d := newDesk(t, simulator.DeviceSpec{})
	t.Chdir(d.dir)
	d.run("-t", "100ms", "-o", "r/").expect(t, exitOK)
	recorded, _ := filepath.Glob("r/*.pftrace")
	manifest, _ := os.ReadFile("r/manifest.json")
	for name, content := range map[string]string{
		"m/x-benchmarkData.json": benchmarkResults, "m/renamed.json": benchmarkResults, "m/cut-benchmarkData.json": "",
		"m/empty.pftrace": "", "symbols/arm64/libgame.so.dbg": "\x7fELF", "symbols/all": "PK\x03\x04",
		"apks/base.apk": "version-code=2", "mine/quiet.txt": `data_sources { config { name: "linux.ftrace" } }`,
		"old/manifest.json": `{"schema_version": 1, "captures": [{"trace": {"path": "gone.bin"}, "snapshots": [{"path": "empty"}]}]}`,
		"old/empty":         "", "copy.json": string(manifest),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		writeFile(t, name, content)
	}
	commands := []string{
		"compare m m --junit m/x-benchmarkData.json",
		"compare m m --html m/renamed.json",
		"compare m m --junit m/cut-benchmarkData.json",
		"compare m m --junit m/empty.pftrace",
		"compare m m --junit m/manifest.json",
		"compare old old --junit old/empty",
		"trend . --html m/../m/x-benchmarkData.json",
		"analyze TRACE --symbols symbols --markdown symbols/arm64/libgame.so.dbg",
		"profile TRACE --symbols symbols -o symbols/all",
		"--demo -a com.example --apk apks -o apks/base.apk",
		"--demo -p quiet --preset-dir mine -o mine/quiet.txt",
		"--demo -o r/manifest.json",
		"--demo -o r/MANIFEST.JSON",
		"--demo -o copy.json",
		"--demo -o TRACE",
		"--demo -o old/gone.bin",
		"stop -o TRACE",
		"snapshot -o r/manifest.json",
	}
	if os.Symlink(recorded[0], "latest.pb") == nil && os.Symlink("r", "link") == nil {
		commands = append(commands, "--demo -o latest.pb", "--demo -o link/"+filepath.Base(recorded[0]))
	}
	before := filesHere(t)
	for _, command := range commands {
		command = strings.NewReplacer("TRACE", recorded[0], "--demo", "--demo -t 100ms",
			"stop", "stop --server "+d.Addr(), "snapshot", "snapshot --server "+d.Addr()).Replace(command)
		runCapture(t, strings.Fields(command)...).expect(t, exitUsage, "would overwrite")
		if !maps.Equal(before, filesHere(t)) {
			t.Fatalf("%s changed a file", command)
		}
	}
}

func TestACommandReplacesItsOwnOutputs(t *testing.T) {
	d := newDesk(t, simulator.DeviceSpec{})
	t.Chdir(d.dir)
	d.run("-t", "100ms", "-o", "base/").expect(t, exitOK)
	d.run("-t", "100ms", "-o", "new/", "--junit", "new/record.xml").expect(t, exitOK)
	for range 2 {
		d.run("-t", "100ms", "-o", "trace.pb", "--markdown", "summary.md").expect(t, exitOK)
		runCapture(t, "compare", "base", "new", "--junit", "new/gate.xml", "--html", "new/c.html").expect(t, exitOK)
		runCapture(t, "profile", "trace.pb", "--symbols", ".", "-o", "profile.pb.gz").expect(t, exitOK)
	}
	d.run("-t", "100ms", "-a", "com.absent", "-o", "trace.pb").expect(t, exitBadTrace, "kept as trace.earlier.pb")
	runCapture(t, "analyze", "trace.earlier.pb").expect(t, exitOK)
}
