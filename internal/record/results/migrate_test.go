package results

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/capture/capture/internal/record/device/launch"
)

// bothWays gives a manifest's first entry, which reading its folder and opening it must agree on.
func bothWays(t *testing.T, manifest string) (Capture, *Folder) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, ManifestName), manifest)
	read, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	folder, err := OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(read, folder.Earlier.Captures) {
		t.Errorf("read %+v\nopened %+v", read, folder.Earlier.Captures)
	}
	return read[0], folder
}

// stored reads a manifest as a release wrote it: format1 is from 57d5536, and jobs from 796a2c9. Never change them.
func stored(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name, ManifestName))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWhatAReleaseNeverStoredIsNoDifference(t *testing.T) {
	for name, plan := range map[string]Plan{"format1": {}, "jobs": {Scroll: 1, Labels: Labels{"commit": "abc"}}} {
		old, _ := bothWays(t, stored(t, name))
		plan.Launch, plan.Apps = launch.Cold, []string{"com.example"}
		plan.Config, plan.Command, plan.Before = "--preset memory", "maestro", "reset"
		today := old
		today.Plan = &plan
		before, now := old.Identity(), today.Identity()
		if !old.Measures() || !before.IsLike(&now) || !plan.HasScenarioOf(old.Plan) || plan.Difference(old.Plan) != "" {
			t.Errorf("%s: %+v differs from %+v", name, before, now)
		}
		plan.Scroll++
		now = today.Identity()
		if plan.Difference(old.Plan) != "another --scroll" || before.IsLike(&now) != (name == "format1") {
			t.Errorf("%s: more swipes give %q and %v", name, plan.Difference(old.Plan), before.Differences(&now))
		}
	}
}

func TestTheFirstReleasesLossesSpoilItsMetrics(t *testing.T) {
	const loss = `"status": "incomplete", "problems": [{"id": "buffer_overrun", "status": "incomplete"}]`
	c, _ := bothWays(t, strings.Replace(stored(t, "format1"), `"status": "good"`, loss, 1))
	if c.Spoiled["frames.jank_pct"] != "buffer_overrun" {
		t.Errorf("got %v", c.Spoiled)
	}
}

func TestTheFirstReleasesCommandsAreAJobToResume(t *testing.T) {
	const start = `{"schema_version": 1, "captures": [{"id": "a", "from_the_future": true}], "exit_codes": [5]`
	for _, manifest := range []string{start + `}`, start + `, "jobs": [{"exit_codes": [5]}]}`} {
		c, folder := bothWays(t, manifest)
		if err := errors.Join(folder.Begin(nil), folder.TakeOver([]string{c.Job}), folder.Finish([]int{})); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(filepath.Join(folder.Path(), ManifestName))
		again, reopened := bothWays(t, string(text))
		isResumed := reopened.Earlier.Jobs[0].ResumedBy == folder.Job.ID && len(reopened.store.manifest.ExitCodes) == 0
		if !isResumed || again.Plan == nil || !strings.Contains(string(text), `{"id": "a", "from_the_future": true}`) {
			t.Errorf("got %s", text)
		}
	}
}

func TestTheFirstReleasesFailuresAreNoCopiesOfOneAnother(t *testing.T) {
	dir := t.TempDir()
	for _, night := range []string{"monday", "tuesday"} {
		write(t, filepath.Join(dir, night, ManifestName), `{"schema_version": 1, "captures": [{"run": 1}]}`)
	}
	if captures, err := Load(dir); err != nil || len(captures) != 2 {
		t.Errorf("got %d captures, %v", len(captures), err)
	}
}
