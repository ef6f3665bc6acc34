package startup

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/android"
)

// startupGoal is the time within which Android's guidance wants a launch of each type to end.
func startupGoal(kind string) units.Duration {
	switch android.StartupType(kind) {
	case android.Warm:
		return 200 * units.Millisecond
	case android.Hot:
		return 150 * units.Millisecond
	}
	return 500 * units.Millisecond
}

func startupFinding(b blame.Blamer, launch Launch) analysis.Finding {
	goal := startupGoal(launch.Type)
	subject := fmt.Sprintf("The %s of %s at %s", strings.TrimSpace(launch.Type+" start"), launch.name(), b.At(launch.Ts))
	f := analysis.Finding{
		ID: "startup", Severity: analysis.Grade(launch.Dur, goal, 3*goal), Causes: launch.Causes("The main thread"),
		Summary: fmt.Sprintf("%s took %v.", subject, launch.Dur), Cost: max(launch.Dur-goal, analysis.InBackground(launch.Dur)),
		Ts: launch.Ts, Dur: launch.Dur, Pid: launch.Pid, Tid: launch.Pid, Extent: analysis.StartupExtent,
	}
	// A start within its goal has cost the user little, unless one thing took most of it.
	if len(launch.Slices) > 0 && (f.Severity != analysis.Low || launch.Slices[0].Self >= launch.Dur/2) && launch.Culprit() != blame.NoSliceName {
		f.Cost = max(f.Cost, launch.Slices[0].Self)
	}
	if launch.Unfinished {
		f.Summary = fmt.Sprintf("%s had not finished when the trace ended, %v later.", subject, launch.Dur)
	} else if launch.Unmarked {
		f.Summary = fmt.Sprintf("%s took %v from bindApplication to its first frame; the trace lacks the system's part.", subject, launch.Dur)
	}
	if reason := b.Evidence.WhyNot(evidence.Slices); reason != "" {
		f.Causes = append(f.Causes, "What took the time is not known: "+reason+".")
	} else if f.Severity != analysis.Low {
		f.Advice = b.Advice(launch.Breakdown)
	}
	if b.App != nil && b.App.Debuggable && f.Severity != analysis.Low {
		f.Causes = append(f.Causes, "The app is debuggable, which makes it much slower than a release build.")
	}
	return f
}

// name is the package's, with the user unless that is the device's first.
func (l Launch) name() string {
	if l.User != 0 {
		return fmt.Sprintf("%s (user %d)", l.Package, l.User)
	}
	return l.Package
}
