package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/capture/capture/internal/record/device/launch"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestWritersShareAFolderAndKeepUnknownKeys(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ManifestName), `{"schema_version": 1, "captures": [{"run": 1, "from_the_future": true}]}`)
	var group sync.WaitGroup
	for range 3 {
		folder, err := OpenFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		for run := range 10 {
			group.Go(func() {
				if err := folder.Add(Capture{Run: run}); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	captures, err := Load(dir)
	text, _ := os.ReadFile(filepath.Join(dir, ManifestName))
	if err != nil || len(captures) != 31 || !strings.Contains(string(text), "from_the_future") {
		t.Errorf("got %d captures, %v", len(captures), err)
	}
}

func TestGatheredFoldersReadAsOne(t *testing.T) {
	dir := t.TempDir()
	const manifest = `{"schema_version": 1, "captures": [{"id": "ID", "trace": {"path": "../../t.pftrace", "sha256": "00"}}]}`
	write(t, filepath.Join(dir, "lab1", ManifestName), strings.Replace(manifest, "ID", "a", 1))
	write(t, filepath.Join(dir, "lab1 copy", ManifestName), strings.Replace(manifest, "ID", "a", 1))
	write(t, filepath.Join(dir, "lab2", "night", ManifestName), "\ufeff"+strings.Replace(manifest, "ID", "b", 1)+"\r\n")
	captures, err := Load(dir)
	if err != nil || len(captures) != 2 || captures[1].Trace.Path != filepath.Join(dir, "lab2", "night", "t.pftrace") {
		t.Errorf("got %+v, %v", captures, err)
	}
	linked := t.TempDir()
	if os.Symlink(dir, filepath.Join(linked, "lab")) == nil && os.Symlink(linked, filepath.Join(linked, "loop")) == nil {
		if captures, err := Load(linked); err != nil || len(captures) != 2 {
			t.Errorf("through a link, got %+v, %v", captures, err)
		}
	}
	if _, err := Load(t.TempDir()); !errors.Is(err, ErrNoManifest) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherManifestIsNeverOverwritten(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "a web app"}`:                "not written by capture",
		`{"schema_version": 2, "captures": 1}`: "update capture",
		`{"schema_version": 1, "capt`:          "damaged",
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, ManifestName), text)
		if _, err := OpenFolder(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestTraceNamesAreSafeAndDistinct(t *testing.T) {
	folder, device := &Folder{}, Device{Model: "NUL.", Serial: `../a:b|c?`}
	first, second := folder.TracePath(device, 3), folder.TracePath(device, 3)
	if !strings.HasPrefix(first, "NUL-a_b_c-run03-") || first == second {
		t.Errorf("got %s and %s", first, second)
	}
}

// The manifest in testdata is as the first release wrote it. Never change it.
func TestFormat1StaysReadable(t *testing.T) {
	captures, err := Load(filepath.Join("testdata", "format1"))
	if err != nil || len(captures) != 1 {
		t.Fatalf("got %d captures, %v", len(captures), err)
	}
	c := captures[0]
	if !c.Measures() || c.Device.Model != "Simulator" || c.Apps[0].Compilation != "speed-profile" || c.Launch.Observed != launch.Cold ||
		c.Metrics["startup.duration_ms"] == 0 || *c.Conditions.BatteryPercent != 85 || c.StartedAt.IsZero() {
		t.Errorf("%+v", c)
	}
}
