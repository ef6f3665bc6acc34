package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/probe"
)

// ErrCompile means that the app is not compiled as asked.
var ErrCompile = errors.New("cannot compile the app")

// Mode is how much of an app is compiled ahead of time.
type Mode string

// The modes. All but None are ART's compiler filters.
const (
	// None is Verify with the profiles cleared too, as in Macrobenchmark's CompilationMode.None.
	None         Mode = "none"
	Verify       Mode = "verify"
	SpeedProfile Mode = "speed-profile"
	Speed        Mode = "speed"
)

// Modes lists them all.
func Modes() []Mode { return []Mode{None, Verify, SpeedProfile, Speed} }

func (m Mode) filter() string {
	if m == None {
		return string(Verify)
	}
	return string(m)
}

// The results of androidx.profileinstaller's broadcasts. An app without that library gives 0.
const (
	profileInstalled = 1
	noProfile        = 6
	skipFileWritten  = 10
	shadersDropped   = 14
)

// Compile compiles the app, and checks that the device says so. It returns what keeps that from being
// all that Macrobenchmark would do.
func (i *Installer) Compile(ctx context.Context, mode Mode) (warnings []string, err error) {
	if err := i.noteFormerFilter(ctx); err != nil {
		return nil, err
	}
	if mode == None || mode == SpeedProfile {
		if warnings, err = i.clearProfiles(ctx); err != nil {
			return nil, err
		}
	}
	// Otherwise the app installs its profile a few seconds into a launch, in the midst of a measurement.
	result, err := i.broadcast(ctx, "SKIP_FILE -e EXTRA_SKIP_FILE_OPERATION WRITE_SKIP_FILE")
	i.skipsProfile = i.skipsProfile || result == skipFileWritten
	if err == nil && mode == SpeedProfile {
		result, err = i.broadcast(ctx, "INSTALL_PROFILE")
	}
	if err == nil {
		err = i.compileAs(ctx, mode.filter())
	}
	if err != nil {
		return nil, err
	}
	app, err := i.describe(ctx)
	lacksProfile := mode == SpeedProfile && result != profileInstalled
	switch {
	case err != nil:
		return nil, err
	case app.Compilation == mode.filter() && lacksProfile:
		return append(warnings, whyNoProfile(result)+", so it is compiled by whatever profile the device has"), nil
	case app.Compilation == mode.filter():
		return warnings, nil
	}
	why := ""
	if app.Debuggable != nil && *app.Debuggable {
		why = ": ART does not compile a debuggable build; measure a profileable release build"
	} else if lacksProfile {
		why = ": " + whyNoProfile(result) + "; add one, or use --compile speed"
	}
	return nil, fmt.Errorf("%w as %s, for the device says %q%s", ErrCompile, mode, cmp.Or(app.Compilation, "nothing of it"), why)
}

func whyNoProfile(result int) string {
	switch result {
	case 0:
		return "the app lacks androidx.profileinstaller, which installs a baseline profile"
	case noProfile:
		return "the app has no baseline profile"
	}
	return fmt.Sprintf("the app could not install its baseline profile (result %d)", result)
}

func (i *Installer) describe(ctx context.Context) (probe.App, error) {
	state, err := probe.AskState(ctx, i.Shell, []string{i.Package})
	if err != nil {
		return probe.App{}, err
	}
	return state.Apps[0], nil
}

func (i *Installer) noteFormerFilter(ctx context.Context) error {
	if i.hasInstalled || i.formerFilter != "" {
		return nil
	}
	app, err := i.describe(ctx)
	if i.formerFilter = app.Compilation; !slices.Contains([]string{"quicken", "speed-profile", "speed", "everything"}, i.formerFilter) {
		i.formerFilter = string(Verify) // states such as run-from-apk cannot be asked for
	}
	return err
}

// clearProfiles forgets what earlier use has taught ART. An install has done that already.
func (i *Installer) clearProfiles(ctx context.Context) (warnings []string, err error) {
	name := adb.Quote(i.Package)
	output, err := i.Shell.RunFor(ctx, patience, `am force-stop `+name+`
if [ "$(getprop ro.build.version.sdk)" -ge 34 ]; then pm art clear-app-profiles `+name+`
elif [ "$USER_ID" = 0 ]; then cmd package compile --reset `+name+`; fi`)
	if err == nil && !i.hasInstalled && !strings.Contains(output.Text, "Profiles cleared") && !strings.Contains(output.Text, "Success") {
		warnings = []string{"the profile from the app's earlier use stays, since before Android 14 only root or an install clears it; add --apk"}
	}
	return warnings, err
}

func (i *Installer) compileAs(ctx context.Context, filter string) error {
	output, err := i.Shell.RunFor(ctx, patience, "cmd package compile -f -m "+adb.Quote(filter, i.Package))
	// The exit code may be 0 after a failure, and some builds of Android 14 print ART's own result.
	if err == nil && strings.TrimSpace(output.Text) != "Success" && !strings.Contains(output.Text, "PERFORMED") {
		return fmt.Errorf("%w as %s; the device said: %.600s", ErrCompile, filter, strings.TrimSpace(output.Text))
	}
	return err
}

// DropShaders empties the app's shader cache, as Macrobenchmark does before a cold start. It returns
// false if the app cannot.
func (i *Installer) DropShaders(ctx context.Context) (bool, error) {
	result, err := i.broadcast(ctx, "BENCHMARK_OPERATION -e EXTRA_BENCHMARK_OPERATION DROP_SHADER_CACHE")
	return result == shadersDropped, err
}

// broadcast sends an action to androidx.profileinstaller in the app, and stops the process that it started.
func (i *Installer) broadcast(ctx context.Context, action string) (int, error) {
	result, _, err := launch.Broadcast(ctx, i.Shell, i.Package, "androidx.profileinstaller.ProfileInstallReceiver",
		"androidx.profileinstaller.action."+action, "; am force-stop "+adb.Quote(i.Package))
	return result, err
}

// IsCompiled reports whether the device says that the app is compiled in a mode.
func (i *Installer) IsCompiled(ctx context.Context, mode Mode) bool {
	app, err := i.describe(ctx)
	return err == nil && app.Compilation == mode.filter()
}
