// Package launch puts an app in the state for a cold, warm or hot start, and starts it.
package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// ErrFailed means that the device would not launch the app as asked.
var ErrFailed = errors.New("cannot launch the app")

const (
	launcherIntent = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"
	newTask        = "0x10000000"
	newClearedTask = "0x10008000"
	startTimeout   = 2 * time.Minute
	// homeDelay lets the activity stop once Home is pressed; until then a start would only resume it.
	homeDelay = 700 * time.Millisecond
)

// Type is cold, warm or hot.
type Type string

// The types of launch.
const (
	Cold Type = "cold"
	Warm Type = "warm"
	Hot  Type = "hot"
)

// Launcher launches one app on one device.
type Launcher struct {
	Shell   *link.Link
	Package string
	Type    Type
	// Activity is a component or class name. Prepare fills it in, from the launcher's entry if empty.
	Activity string
}

// Prepare wakes the device and readies the app, so that the next Start is of the wanted type.
func (l *Launcher) Prepare(ctx context.Context) error {
	if err := l.resolve(ctx); err != nil {
		return err
	}
	if err := Wake(ctx, l.Shell); err != nil {
		return err
	}
	if l.Type == Cold {
		return l.kill(ctx)
	}
	output, err := l.Shell.RunFor(ctx, startTimeout, l.command(newTask))
	if err != nil {
		return err
	}
	if err := l.check(output, "Error"); err != nil {
		return err
	}
	if _, err := l.Shell.Run(ctx, "input keyevent KEYCODE_HOME"); err != nil {
		return err
	}
	return link.Sleep(ctx, homeDelay)
}

// Restart gives the app a new process.
func (l *Launcher) Restart(ctx context.Context) error {
	if err := l.resolve(ctx); err != nil {
		return err
	}
	output, err := l.Shell.RunFor(ctx, startTimeout, "am force-stop "+adb.Quote(l.Package)+"; "+l.command(newClearedTask))
	if err != nil {
		return err
	}
	return l.check(output, "Error")
}

// Start launches the app, and waits until the system calls it displayed. It is a measurement, so a
// lost connection is not retried.
func (l *Launcher) Start(ctx context.Context) error {
	flags := newClearedTask
	if l.Type == Hot {
		flags = newTask
	}
	output, err := l.Shell.RunOnce(ctx, startTimeout, l.command(flags))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFailed, err)
	}
	// A hot start warns too, that the task was brought to the front.
	return l.check(output, "Error", "Warning: Activity not started, intent has been delivered")
}

func (l *Launcher) command(flags string) string {
	return "am start -W " + launcherIntent + " -f " + flags + " -n " + adb.Quote(l.Activity)
}

// check looks for lines that begin with a sign of failure, since am's exit code may be 0 regardless.
func (l *Launcher) check(output adb.Output, signs ...string) error {
	failed := output.ExitCode != 0
	for _, sign := range signs {
		failed = failed || strings.Contains("\n"+output.Text, "\n"+sign)
	}
	if failed {
		return fmt.Errorf("%w: am said:\n%.1000s", ErrFailed, strings.TrimSpace(output.Text))
	}
	return nil
}

func (l *Launcher) resolve(ctx context.Context) error {
	if l.Activity != "" {
		if !strings.Contains(l.Activity, "/") {
			l.Activity = l.Package + "/" + l.Activity
		}
		return nil
	}
	output, err := l.Shell.Run(ctx, "cmd package query-activities --brief "+launcherIntent+" "+adb.Quote(l.Package))
	if err != nil {
		return err
	}
	// LeakCanary gives a debug build a second entry, for its own screen.
	entries := slices.DeleteFunc(strings.Fields(output.Text), func(word string) bool {
		return !strings.HasPrefix(word, l.Package+"/") || strings.Contains(word, "/leakcanary.") || strings.Contains(word, "/com.squareup.leakcanary.")
	})
	if len(entries) == 1 {
		l.Activity = entries[0]
		return nil
	}
	if len(entries) > 1 {
		return fmt.Errorf("%w: %s has several launcher activities; choose with --activity from %s", ErrFailed, l.Package, strings.Join(entries, ", "))
	}
	if facts := new(probe.Facts); facts.ListPackages(ctx, l.Shell) == nil {
		if err := facts.CheckInstalled(l.Package); err != nil {
			return fmt.Errorf("%w: %w", ErrFailed, err)
		}
	}
	return fmt.Errorf("%w: %s has no launcher activity; name one with --activity. The device said: %.200s",
		ErrFailed, l.Package, strings.TrimSpace(output.Text))
}

// kill ends the app and drops the page cache, which the shell may do from Android 12, and root always.
func (l *Launcher) kill(ctx context.Context) error {
	name := adb.Quote(l.Package)
	const dropCaches = `if [ "$(getprop ro.build.version.sdk)" -ge 31 ]; then setprop perf.drop_caches 3; else echo 3 >/proc/sys/vm/drop_caches; fi`
	if _, err := l.Shell.Run(ctx, "am force-stop "+name+"; "+dropCaches); err != nil {
		return err
	}
	const polls, interval = 50, 100 * time.Millisecond
	running := false
	for range polls {
		output, err := l.Shell.Run(ctx, `getprop perf.drop_caches; pidof `+name+` >/dev/null`)
		if err != nil {
			return err
		}
		if running = output.ExitCode == 0; !running && strings.TrimSpace(output.Text) != "3" {
			return nil
		}
		if err := link.Sleep(ctx, interval); err != nil {
			return err
		}
	}
	if running {
		return fmt.Errorf("%w cold: %s still runs after `am force-stop`; a persistent app can only start warm or hot", ErrFailed, l.Package)
	}
	return nil
}
