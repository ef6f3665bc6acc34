package install

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
)

// ErrInstall means that the device refused a build, or does not have it afterwards.
var ErrInstall = errors.New("cannot install the app")

const (
	// staging holds the builds' files for as long as a job takes turns with them.
	staging = "/data/local/tmp/capture.apks"
	// RemoveStaged is the script that deletes them. Only the holder of the device's lease may run it.
	RemoveStaged = "rm -rf " + staging
	// patience allows for a large app on a slow phone.
	patience = 15 * time.Minute

	verifierRemedy = "Play Protect may be asking on the device's screen, or have refused; " +
		"`adb shell settings put global verifier_verify_adb_installs 0` keeps it out of installs over adb"
)

// Installer installs and compiles one app on one device. Its job must hold the device's lease.
type Installer struct {
	Shell   *link.Link
	Package string
	// Uninstall removes the app, and with it its data, before each install.
	Uninstall bool

	staged       map[string]bool
	hasInstalled bool
	// skipsProfile says that the app has been told not to install its baseline profile by itself.
	skipsProfile bool
	// formerFilter is how the app was compiled before this job.
	formerFilter string
}

// Install replaces the app with a build, and checks that the device then has those very files.
func (i *Installer) Install(ctx context.Context, build *Build) error {
	if err := i.stage(ctx, build); err != nil {
		return err
	}
	if i.Uninstall {
		// This fails if the app is not there. If it fails otherwise, the install says why that matters.
		if _, err := i.Shell.RunFor(ctx, patience, "pm uninstall "+adb.Quote(i.Package)); err != nil {
			return err
		}
	}
	// -t admits a build from Android Studio, and -d a lower version where the device may. There is no
	// --skip-verification: on Android 11 and 12 it forces the verification of a release build.
	script := `said=$(pm install-create -r -t -d 2>&1); id=${said##*\[}; id=${id%%\]*}
case $said in *Success*) true`
	for _, f := range build.files {
		script += fmt.Sprintf(" && pm install-write -S %d $id %s %s/%s", len(f.data), f.sessionName(), staging, f.md5)
	}
	script += ` && pm install-commit $id || pm install-abandon $id >/dev/null 2>&1;; *) echo "$said";; esac`
	output, err := i.Shell.RunFor(ctx, patience, script)
	if errors.Is(err, link.ErrSilent) {
		return fmt.Errorf("%w. %s", err, verifierRemedy)
	} else if err != nil {
		return err
	}
	if !strings.HasSuffix("\n"+strings.TrimSpace(output.Text), "\nSuccess") {
		return refusal(output.Text)
	}
	i.hasInstalled = true
	return i.confirm(ctx, build)
}

func (i *Installer) stage(ctx context.Context, build *Build) error {
	if i.staged == nil {
		i.staged = map[string]bool{}
		if _, err := i.Shell.Run(ctx, RemoveStaged+"; mkdir "+staging); err != nil { // a killed job's may be there
			return err
		}
	}
	for _, f := range build.files {
		if i.staged[f.md5] {
			continue
		}
		err := i.Shell.Retry(ctx, func(ctx context.Context) (bool, error) {
			return false, i.Shell.Device.Push(ctx, f.data, staging+"/"+f.md5, 0o644)
		})
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrInstall, f.name, err)
		}
		i.staged[f.md5] = true
	}
	return nil
}

// refusal gives the package manager's reason, and what to do about it.
func refusal(said string) error {
	const reinstall = "; --reinstall uninstalls the app before each install, which erases its data"
	said = strings.TrimSpace(regexp.MustCompile(`(?m)^Success: streamed.*\n`).ReplaceAllString(said, ""))
	remedy := map[string]string{
		"INSTALL_FAILED_VERSION_DOWNGRADE":     "A user build takes no lower versionCode. Give the builds the same one" + reinstall,
		"INSTALL_FAILED_UPDATE_INCOMPATIBLE":   "The installed app has another signature. Sign the builds with one key" + reinstall,
		"INSTALL_FAILED_MISSING_SPLIT":         "Give --apk the folder with all the splits, or repeat it for each",
		"INSTALL_FAILED_INVALID_APK":           "The files of one build must be one base APK and its splits. To compare two builds, name them: --apk base=A --apk new=B",
		"INSTALL_FAILED_INSUFFICIENT_STORAGE":  "Free some space on the device",
		"INSTALL_FAILED_NO_MATCHING_ABIS":      "Build the app for this device's processor",
		"INSTALL_FAILED_OLDER_SDK":             "Leave this device out with --api",
		"INSTALL_FAILED_USER_RESTRICTED":       "Allow installing over USB in the device's developer options",
		"INSTALL_FAILED_VERIFICATION_FAILURE":  verifierRemedy,
		"INSTALL_FAILED_VERIFICATION_TIMEOUT":  verifierRemedy,
		"INSTALL_PARSE_FAILED_NO_CERTIFICATES": "Sign the APK",
	}[regexp.MustCompile(`INSTALL_\w+`).FindString(said)]
	if remedy != "" {
		return fmt.Errorf("%w: %.600s. %s", ErrInstall, said, remedy)
	}
	return fmt.Errorf("%w: %.600s", ErrInstall, said)
}

func (i *Installer) confirm(ctx context.Context, build *Build) error {
	output, err := i.Shell.RunFor(ctx, patience, `pm path `+adb.Quote(i.Package)+` | while read -r line; do md5sum "${line#package:}"; done`)
	if err != nil {
		return err
	}
	for _, f := range build.files {
		if !f.isMetadata() && !strings.Contains(output.Text, f.md5) {
			return fmt.Errorf("%w: %s was installed, but the device's %s is not that file; check that --app names its package", ErrInstall, f.name, i.Package)
		}
	}
	return nil
}

// Restore undoes all but the installing: the last build stays.
func (i *Installer) Restore(ctx context.Context) error {
	var errs []error
	if i.skipsProfile {
		_, err := i.broadcast(ctx, "SKIP_FILE -e EXTRA_SKIP_FILE_OPERATION DELETE_SKIP_FILE")
		errs = append(errs, err)
	}
	if i.formerFilter != "" && !i.hasInstalled {
		errs = append(errs, i.compileAs(ctx, i.formerFilter))
	}
	if i.staged != nil {
		_, err := i.Shell.Run(ctx, RemoveStaged)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
