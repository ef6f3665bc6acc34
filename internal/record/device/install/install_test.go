package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

// buildOf makes a folder of the simulator's APKs, each given as its facts with spaces between.
func buildOf(t *testing.T, apks ...string) *Build {
	dir, build := t.TempDir(), &Build{}
	for i, facts := range apks {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("it's $(%d).apk", i)), []byte(strings.ReplaceAll(facts, " ", "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := build.Add(dir); err != nil {
		t.Fatal(err)
	}
	return build
}

func installerFor(t *testing.T, spec simulator.DeviceSpec) (*Installer, *simulator.Device) {
	lab := simtest.Start(t, spec)
	i := &Installer{Shell: &link.Link{Device: lab.Device(t)}, Package: simulator.DefaultApp}
	t.Cleanup(i.Shell.Close)
	return i, lab.Phone()
}

func TestInstall(t *testing.T) {
	newer := []simulator.Package{{Name: simulator.DefaultApp, VersionCode: 9}}
	for name, c := range map[string]struct {
		spec      simulator.DeviceSpec
		apks      []string
		uninstall bool
		refusal   string
	}{
		"one file":            {apks: []string{"version-code=2"}},
		"Android 9":           {spec: simulator.DeviceSpec{SDK: 28}, apks: []string{"version-code=2"}},
		"verification is off": {spec: simulator.DeviceSpec{SDK: 31, PlayProtectRefuses: true}, apks: []string{"version-code=2"}},
		"verification is on": {
			spec: simulator.DeviceSpec{PlayProtectRefuses: true, VerifiesInstalls: true}, apks: []string{"version-code=2"},
			refusal: "verifier_verify_adb_installs",
		},
		"splits":                 {apks: []string{"needs-split=true", "split=config.xxhdpi"}},
		"a split is missing":     {apks: []string{"needs-split=true"}, refusal: "INSTALL_FAILED_MISSING_SPLIT"},
		"two bases":              {apks: []string{"version-code=2", "version-code=3"}, refusal: "--apk base=A --apk new=B"},
		"another package":        {apks: []string{"package=com.other"}, refusal: "check that --app names its package"},
		"another key":            {apks: []string{"signer=debug"}, refusal: "--reinstall"},
		"another key, if asked":  {apks: []string{"signer=debug"}, uninstall: true},
		"downgrade on userdebug": {spec: simulator.DeviceSpec{Packages: newer}, apks: []string{"version-code=2"}},
		"downgrade on user":      {spec: simulator.DeviceSpec{Packages: newer, UserBuild: true}, apks: []string{"version-code=2"}, refusal: "no lower versionCode"},
	} {
		t.Run(name, func(t *testing.T) {
			i, phone := installerFor(t, c.spec)
			i.Uninstall = c.uninstall
			err := i.Install(t.Context(), buildOf(t, c.apks...))
			if errors.Is(err, ErrInstall) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("got %v", err)
			}
			erases := func(command string) bool {
				return strings.Contains(command, "uninstall") || strings.Contains(command, "pm clear")
			}
			if slices.ContainsFunc(phone.Started(), erases) != c.uninstall {
				t.Errorf("ran %q", phone.Started())
			}
			if err := i.Restore(t.Context()); err != nil || len(simtest.Leftovers(phone)) > 0 {
				t.Errorf("left %v: %v", simtest.Leftovers(phone), err)
			}
		})
	}
}

func TestCompile(t *testing.T) {
	for name, c := range map[string]struct {
		apk     string
		mode    Mode
		refusal string
	}{
		"baseline profile":       {"version-code=1", SpeedProfile, ""},
		"none":                   {"version-code=1", None, ""},
		"speed without profile":  {"baseline-profile=false", Speed, ""},
		"no baseline profile":    {"baseline-profile=false", SpeedProfile, "has no baseline profile"},
		"no profileinstaller":    {"profileinstaller=false", SpeedProfile, "lacks androidx.profileinstaller"},
		"debuggable, as speed":   {"debuggable=true", Speed, "does not compile a debuggable build"},
		"debuggable, as nothing": {"debuggable=true", Verify, ""},
	} {
		t.Run(name, func(t *testing.T) {
			i, _ := installerFor(t, simulator.DeviceSpec{})
			if err := i.Install(t.Context(), buildOf(t, c.apk)); err != nil {
				t.Fatal(err)
			}
			warnings, err := i.Compile(t.Context(), c.mode)
			if errors.Is(err, ErrCompile) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) || warnings != nil {
				t.Errorf("got %q, %v", warnings, err)
			}
			if i.IsCompiled(t.Context(), c.mode) != (c.refusal == "") {
				t.Error("the device disagrees")
			}
		})
	}
}

func TestAnAppThatWasThereIsCompiledAsItWasAgain(t *testing.T) {
	i, phone := installerFor(t, simulator.DeviceSpec{SDK: 33, Packages: []simulator.Package{{Name: simulator.DefaultApp, Compilation: "speed"}}})
	warnings, err := i.Compile(t.Context(), None)
	if err != nil || !i.IsCompiled(t.Context(), Verify) || !strings.Contains(fmt.Sprint(warnings), "earlier use stays") {
		t.Fatalf("got %q, %v", warnings, err)
	}
	if err := i.Restore(t.Context()); err != nil || !i.IsCompiled(t.Context(), Speed) || !strings.Contains(fmt.Sprint(phone.Started()), "DELETE_SKIP_FILE") {
		t.Errorf("%v after %q", err, phone.Started())
	}
}
