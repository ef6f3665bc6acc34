package judge

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/verdict"
)

// appJudge checks that each app is in the trace, with the data that was asked for.
type appJudge struct {
	recording
	*findings
}

func (j appJudge) judgeApps() {
	names, byUser := j.request.Apps, true
	if len(names) == 0 {
		names, byUser = j.Setup.Apps, false
	}
	for _, name := range names {
		j.verdict.Apps = append(j.verdict.Apps, j.apps().find(name))
	}
	// A config often lists apps in case they run. It has failed only if none did.
	anyFound := slices.ContainsFunc(j.verdict.Apps, func(app verdict.App) bool { return app.Found })
	isForEveryApp := slices.Contains(j.Setup.AtraceApps, "*") && !j.isProfile()
	hasConfigFailed := !anyFound && j.hasProcessNames() && !isForEveryApp
	for _, app := range j.verdict.Apps {
		switch {
		case app.Found && byUser:
			j.judgeAppData(app)
		case app.Found:
		case byUser || hasConfigFailed:
			j.appNotFound(app.Name)
		default:
			j.note("The config names %s, which is not in the trace.", app.Name)
		}
	}
}

func (j appJudge) appNotFound(name string) {
	_, isInstalled := j.apps().packageNamed(name)
	nearest, hasNearest := suggest.Nearest(name, j.apps().knownNames(name))
	var cause, remedy string
	switch {
	case isInstalled && j.hasProcessNames():
		cause, remedy = "it is installed, but was not running", "Start it during the capture, or add --launch cold."
	case hasNearest && !isInstalled:
		cause, remedy = "no process has that name", fmt.Sprintf("Did you mean --app %s?", nearest)
	case !j.hasProcessNames() && j.endsEarly():
		cause = "it ends before the processes' names were written"
	case !j.hasProcessNames():
		cause, remedy = "it holds no process names at all", processStatsRemedy
	default:
		cause = "the name is wrong, or the app was not running"
		remedy = "Check the name with `adb shell pm list packages`, " +
			"and start the app during the capture or add --launch cold."
	}
	j.add(fatal, problem.AppNotFound, fmt.Sprintf("The trace has no sign of %s: %s.", name, cause), remedy)
}

// judgeAppData looks for what other processes have in the trace, and this app lacks.
func (j appJudge) judgeAppData(app verdict.App) {
	has := func(kind string) bool { return slices.Contains(app.Recorded, kind) }
	switch {
	case len(app.PIDs) == 0:
		j.add(missing, problem.AppUnnamed, app.Name+" was launched, but the trace does not say which process is its own.",
			processStatsRemedy)
		return
	case len(app.Recorded) == 0 && j.Contents.Switches > 0:
		j.add(missing, problem.AppIdle, app.Name+" has a process, but it never ran during the trace.", launchRemedy)
		return
	case !has(sliceData) && j.Contents.Markers > 0 && isTarget(j.Setup.AtraceApps, app.Name):
		cause, remedy := j.whyNoSlices(app.Name)
		j.add(missing, problem.AppNoSlices, fmt.Sprintf("%s wrote no slices: %s.", app.Name, cause), remedy)
	}
	for _, profiler := range []struct{ source, kind string }{
		{datasource.Perf, sampleData}, {datasource.Heapprofd, allocationData}, {datasource.HeapDump, heapDumpData},
	} {
		isUseless := profiler.source == datasource.Perf && j.lacksStacks()
		hasOthers := j.Contents.Records[profiler.source] > 0 && !isUseless && !j.isOptional(profiler.source)
		if !has(profiler.kind) && hasOthers && isTarget(j.Setup.Targets[profiler.source], app.Name) {
			cause, remedy := absence{j.recording}.whyNotProfiled(profiler.source, app.Name)
			j.add(missing, problem.AppNotProfiled,
				fmt.Sprintf("%s has nothing of %s: %s.", profiler.source, app.Name, cause), remedy)
		}
	}
}

func isTarget(patterns []string, app string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return isProcessOf(pattern, app) })
}

func (j appJudge) whyNoSlices(app string) (cause, remedy string) {
	const firstOpenSDK, firstProfileableSDK = 31, 29
	p, _ := j.apps().packageNamed(app)
	isOldUserBuild := j.Device.IsUserBuild() && j.Device.SDK != 0 && j.Device.SDK < firstOpenSDK
	isGated := j.request.AtraceOnlyIfDebuggable || isOldUserBuild
	isBarred := isGated && !p.Debuggable && !p.Profileable
	switch {
	case isBarred && j.Device.SDK >= firstProfileableSDK:
		return "on this Android version only a debuggable or profileable app may", profileableRemedy
	case isBarred:
		return "on this Android version only a debuggable app may",
			"Use a debuggable build of the app, or a userdebug device."
	}
	return "it did nothing that is traced, or it has not noticed that tracing is on", launchRemedy
}
