package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// The kinds of data in App.Recorded.
const (
	schedulingData = "scheduling"
	sliceData      = "slices"
	frameData      = "frames"
	sampleData     = "samples"
	allocationData = "allocations"
	heapDumpData   = "heap_dump"
)

const (
	commBytes       = 15 // the kernel keeps no more of a thread's name
	firstAppUID     = 10000
	uidsPerUser     = 100000
	profileableHint = `Add <profileable android:shell="true"/> to its manifest, or use a debuggable app or a userdebug device.`
)

func (j *judge) judgeApps() {
	names, byUser := j.request.Apps, true
	if len(names) == 0 {
		names, byUser = j.Setup.Apps, false
	}
	for _, name := range names {
		j.verdict.Apps = append(j.verdict.Apps, j.findApp(name))
	}
	// A config often lists apps in case they run. It has failed only if none did.
	anyFound := slices.ContainsFunc(j.verdict.Apps, func(app verdict.App) bool { return app.Found })
	isForEveryApp := slices.Contains(j.Setup.AtraceApps, "*") && !j.isProfile()
	for _, app := range j.verdict.Apps {
		switch {
		case app.Found && byUser:
			j.judgeAppData(app)
		case app.Found:
		case byUser || !anyFound && j.hasProcessNames() && !isForEveryApp:
			j.appNotFound(app.Name)
		default:
			j.note("The config names %s, which is not in the trace.", app.Name)
		}
	}
}

func (j *judge) hasProcessNames() bool {
	return slices.ContainsFunc(j.Contents.Processes, func(p trace.ProcessSigns) bool { return len(p.Names) > 0 })
}

// isProcessOf reports whether a command line is that of the app, or of one of its sub-processes.
func isProcessOf(app, cmdline string) bool {
	main, _, _ := strings.Cut(cmdline, ":")
	if cmdline == app || main == app || android.Program(cmdline) == android.Program(app) {
		return true
	}
	matches, _ := path.Match(app, cmdline)
	return matches
}

// isUnnamed reports that a process's own command line was never read. An app has the zygote's at first.
func isUnnamed(p *trace.ProcessSigns) bool {
	return !slices.ContainsFunc(p.Names, func(name string) bool {
		return !slices.Contains([]string{"zygote", "zygote64", "usap32", "usap64", "<pre-initialized>"}, name)
	})
}

// isCommOf reports whether a main thread's name fits the app. The kernel keeps the start of a long
// name and Android the end; two names can share either, so it counts only where there is no better.
func isCommOf(app string, p *trace.ProcessSigns) bool {
	if len(app) < commBytes {
		return p.Comm == app
	}
	return isUnnamed(p) && (p.Comm == app[:commBytes] || p.Comm == app[len(app)-commBytes:])
}

// ownUID returns the uid of a package that shares it with no other, or trace.NoUID.
func (j *judge) ownUID(app string) int32 {
	own, ok := j.packageNamed(app)
	shares := func(p trace.Package) bool { return p.UID == own.UID && p.Name != own.Name }
	if !ok || own.Name != app || own.UID < firstAppUID || slices.ContainsFunc(j.Packages, shares) {
		return trace.NoUID
	}
	return own.UID
}

func (j *judge) processesOf(app string) []*trace.ProcessSigns {
	uid := j.ownUID(app)
	var found []*trace.ProcessSigns
	for i := range j.Contents.Processes {
		p := &j.Contents.Processes[i]
		if slices.ContainsFunc(p.Names, func(name string) bool { return isProcessOf(app, name) }) ||
			isCommOf(app, p) || isUnnamed(p) && p.Window == app || uid != trace.NoUID && p.UID%uidsPerUser == uid || j.isSoleTarget(app, p) {
			found = append(found, p)
		}
	}
	return found
}

// isSoleTarget recognises a nameless process by a profiler that was aimed at nothing but the app.
func (j *judge) isSoleTarget(app string, p *trace.ProcessSigns) bool {
	isOnly := func(source string) bool {
		targets := j.Setup.Targets[source]
		return len(targets) > 0 && !slices.ContainsFunc(targets, func(target string) bool { return !isProcessOf(app, target) })
	}
	return len(p.Names) == 0 && (p.Stacks > 0 && isOnly(datasource.Perf) ||
		j.hasHeapProfile(p.PID) && isOnly(datasource.Heapprofd) || j.hasHeapDump(p.PID) && isOnly(datasource.HeapDump))
}

func (j *judge) hasHeapProfile(pid int32) bool {
	return slices.ContainsFunc(j.HeapProfiles, func(p trace.HeapProfile) bool { return p.PID == pid && !p.RejectedConcurrent })
}

func (j *judge) hasHeapDump(pid int32) bool {
	return slices.ContainsFunc(j.HeapDumps, func(d trace.HeapDump) bool { return d.PID == pid })
}

func (j *judge) findApp(name string) verdict.App {
	app := verdict.App{Name: name}
	processes := j.processesOf(name)
	for _, p := range processes {
		app.PIDs = append(app.PIDs, p.PID)
	}
	app.Found = len(processes) > 0 || slices.Contains(j.Contents.Launched, name)
	for _, kind := range []struct {
		name string
		has  func(*trace.ProcessSigns) bool
	}{
		{schedulingData, func(p *trace.ProcessSigns) bool { return p.Runs > 0 }},
		{sliceData, func(p *trace.ProcessSigns) bool { return p.Markers > 0 }},
		{frameData, func(p *trace.ProcessSigns) bool { return p.Frames > 0 }},
		{sampleData, func(p *trace.ProcessSigns) bool { return p.Stacks > 0 }},
		{allocationData, func(p *trace.ProcessSigns) bool { return j.hasHeapProfile(p.PID) }},
		{heapDumpData, func(p *trace.ProcessSigns) bool { return j.hasHeapDump(p.PID) }},
	} {
		if slices.ContainsFunc(processes, kind.has) {
			app.Recorded = append(app.Recorded, kind.name)
		}
	}
	return app
}

const appNotFoundID = "app_not_found"

func (j *judge) appNotFound(name string) {
	opening := fmt.Sprintf("The trace has no sign of %s: ", name)
	_, isInstalled := j.packageNamed(name)
	if isInstalled && j.hasProcessNames() {
		j.add(fatal, appNotFoundID, opening+"it is installed, but was not running.", "Start it during the capture, or add --launch cold.")
		return
	}
	if nearest, ok := suggest.Nearest(name, j.knownNames(name)); ok && !isInstalled {
		j.add(fatal, appNotFoundID, opening+"no process has that name.", fmt.Sprintf("Did you mean --app %s?", nearest))
		return
	}
	if !j.hasProcessNames() && j.endsEarly() {
		j.add(fatal, appNotFoundID, opening+"it ends before the processes' names were written.", "")
		return
	}
	if !j.hasProcessNames() {
		j.add(fatal, appNotFoundID, opening+"it holds no process names at all.",
			"Record with a preset, or add the linux.process_stats data source to the config.")
		return
	}
	j.add(fatal, appNotFoundID, opening+"the name is wrong, or the app was not running.",
		"Check the name with `adb shell pm list packages`, and start the app during the capture or add --launch cold.")
}

// knownNames lists what the user may have meant, running processes first.
func (j *judge) knownNames(except string) []string {
	var names []string
	for _, p := range j.Contents.Processes {
		for _, name := range p.Names {
			name, _, _ = strings.Cut(path.Base(name), ":")
			names = append(names, name)
		}
		names = append(names, p.Window)
		if len(p.Comm) < commBytes && p.Markers > 0 {
			names = append(names, p.Comm)
		}
	}
	names = append(names, j.Contents.Launched...)
	for _, p := range j.Packages {
		names = append(names, p.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == except || name == "" })
}

// judgeAppData looks for what other processes have in the trace, and this app lacks.
func (j *judge) judgeAppData(app verdict.App) {
	has := func(kind string) bool { return slices.Contains(app.Recorded, kind) }
	switch {
	case len(app.PIDs) == 0:
		j.add(missing, "app_unnamed", fmt.Sprintf("%s was launched, but the trace does not say which process is its own.", app.Name),
			"Record with a preset, or add the linux.process_stats data source to the config.")
		return
	case len(app.Recorded) == 0 && j.Contents.Switches > 0:
		j.add(missing, "app_idle", fmt.Sprintf("%s has a process, but it never ran during the trace.", app.Name),
			"Use the app during the capture, or add --launch cold.")
		return
	case !has(sliceData) && j.Contents.Markers > 0 && isTarget(j.Setup.AtraceApps, app.Name):
		cause, remedy := j.whyNoSlices(app.Name)
		j.add(missing, "app_no_slices", fmt.Sprintf("%s wrote no slices: %s.", app.Name, cause), remedy)
	}
	for _, profiler := range []struct{ source, kind string }{
		{datasource.Perf, sampleData}, {datasource.Heapprofd, allocationData}, {datasource.HeapDump, heapDumpData},
	} {
		hasOthers := j.Contents.Records[profiler.source] > 0 && (profiler.source != datasource.Perf || !j.lacksStacks())
		if !has(profiler.kind) && hasOthers && isTarget(j.Setup.Targets[profiler.source], app.Name) {
			cause, remedy := j.whyNotProfiled(profiler.source, app.Name)
			j.add(missing, "app_not_profiled", fmt.Sprintf("%s has nothing of %s: %s.", profiler.source, app.Name, cause), remedy)
		}
	}
}

func isTarget(patterns []string, app string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return isProcessOf(pattern, app) })
}

func (j *judge) whyNoSlices(app string) (cause, remedy string) {
	const firstOpenSDK, firstProfileableSDK = 31, 29
	p, _ := j.packageNamed(app)
	isOldUserBuild := j.Device.IsUserBuild() && j.Device.SDK != 0 && j.Device.SDK < firstOpenSDK
	isGated := j.request.AtraceOnlyIfDebuggable || isOldUserBuild
	switch {
	case isGated && j.Device.SDK >= firstProfileableSDK && !p.Debuggable && !p.Profileable:
		return "on this Android version only a debuggable or profileable app may", profileableHint
	case isGated && !p.Debuggable && !p.Profileable:
		return "on this Android version only a debuggable app may", "Use a debuggable build of the app, or a userdebug device."
	}
	return "it did nothing that is traced, or it has not noticed that tracing is on", "Use the app during the capture, or add --launch cold."
}

// whyNotProfiled gives the likely reason why a profiler has nothing of an app.
func (j *judge) whyNotProfiled(source, app string) (cause, remedy string) {
	p, isListed := j.packageNamed(app)
	isAllowed := p.Debuggable || p.Profileable || j.Device.Fingerprint != "" && !j.Device.IsUserBuild()
	switch {
	case len(j.processesOf(app)) == 0 && j.hasProcessNames():
		return app + " was not running", "Start it first, or add --launch cold."
	case isListed && !isAllowed:
		return app + " is neither profileable nor debuggable", profileableHint
	case !isAllowed:
		return app + " is probably neither profileable nor debuggable, or was not running", profileableHint
	case source == datasource.Perf:
		return app + " used no CPU time, or the kernel does not let traced_perf sample", "Use the app during the capture. `capture doctor --app` checks the rest."
	case source == datasource.HeapDump:
		return app + " did not answer in time, perhaps because it was frozen in the background", "Bring the app to the front, and record again."
	}
	return app + " was not running, or did not answer the profiler", "Use the app during the capture. `capture doctor --app` checks the rest."
}
