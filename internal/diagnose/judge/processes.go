package judge

import (
	"path"
	"slices"
	"strings"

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
	firstAppUID = 10000
	uidsPerUser = 100000
)

// appFinder finds an app's processes, and what was recorded of them.
type appFinder struct{ *trace.Trace }

func (f appFinder) find(name string) verdict.App {
	app := verdict.App{Name: name}
	processes := f.processesOf(name)
	for _, p := range processes {
		app.PIDs = append(app.PIDs, p.PID)
	}
	app.Found = len(processes) > 0 || slices.Contains(f.Contents.Launched, name)
	for _, kind := range []struct {
		name string
		has  func(*trace.ProcessSigns) bool
	}{
		{schedulingData, func(p *trace.ProcessSigns) bool { return p.Runs > 0 }},
		{sliceData, func(p *trace.ProcessSigns) bool { return p.Markers > 0 }},
		{frameData, func(p *trace.ProcessSigns) bool { return p.Frames > 0 }},
		{sampleData, func(p *trace.ProcessSigns) bool { return p.Stacks > 0 }},
		{allocationData, func(p *trace.ProcessSigns) bool { return f.hasHeapProfile(p.PID) }},
		{heapDumpData, func(p *trace.ProcessSigns) bool { return f.hasHeapDump(p.PID) }},
	} {
		if slices.ContainsFunc(processes, kind.has) {
			app.Recorded = append(app.Recorded, kind.name)
		}
	}
	return app
}

func (f appFinder) processesOf(app string) []*trace.ProcessSigns {
	uid := f.ownUID(app)
	var found []*trace.ProcessSigns
	for i := range f.Contents.Processes {
		p := &f.Contents.Processes[i]
		hasName := slices.ContainsFunc(p.Names, func(name string) bool { return isProcessOf(app, name) })
		hasWindow := isUnnamed(p) && p.Window == app
		hasUID := uid != trace.NoUID && p.UID%uidsPerUser == uid
		if hasName || isCommOf(app, p) || hasWindow || hasUID || f.isSoleTarget(app, p) {
			found = append(found, p)
		}
	}
	return found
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
	if len(app) < trace.CommLength {
		return p.Comm == app
	}
	return isUnnamed(p) && trace.IsCutFrom(p.Comm, app)
}

func (f appFinder) packageNamed(name string) (trace.Package, bool) {
	name, _, _ = strings.Cut(name, ":")
	i := slices.IndexFunc(f.Packages, func(p trace.Package) bool { return p.Name == name })
	if i < 0 {
		return trace.Package{}, false
	}
	return f.Packages[i], true
}

// ownUID returns the uid of a package that shares it with no other, or trace.NoUID.
func (f appFinder) ownUID(app string) int32 {
	own, ok := f.packageNamed(app)
	shares := func(p trace.Package) bool { return p.UID == own.UID && p.Name != own.Name }
	if !ok || own.Name != app || own.UID < firstAppUID || slices.ContainsFunc(f.Packages, shares) {
		return trace.NoUID
	}
	return own.UID
}

// isSoleTarget recognises a nameless process by a profiler that was aimed at nothing but the app.
func (f appFinder) isSoleTarget(app string, p *trace.ProcessSigns) bool {
	isOnly := func(source string) bool {
		targets := f.Setup.Targets[source]
		isOther := func(target string) bool { return !isProcessOf(app, target) }
		return len(targets) > 0 && !slices.ContainsFunc(targets, isOther)
	}
	if len(p.Names) > 0 {
		return false
	}
	return p.Stacks > 0 && isOnly(datasource.Perf) ||
		f.hasHeapProfile(p.PID) && isOnly(datasource.Heapprofd) ||
		f.hasHeapDump(p.PID) && isOnly(datasource.HeapDump)
}

func (f appFinder) hasHeapProfile(pid int32) bool {
	return slices.ContainsFunc(f.HeapProfiles, func(p trace.HeapProfile) bool {
		return p.PID == pid && !p.RejectedConcurrent
	})
}

func (f appFinder) hasHeapDump(pid int32) bool {
	return slices.ContainsFunc(f.HeapDumps, func(d trace.HeapDump) bool { return d.PID == pid })
}

// knownNames lists what the user may have meant, running processes first.
func (f appFinder) knownNames(except string) []string {
	var names []string
	for _, p := range f.Contents.Processes {
		for _, name := range p.Names {
			name, _, _ = strings.Cut(path.Base(name), ":")
			names = append(names, name)
		}
		names = append(names, p.Window)
		if len(p.Comm) < trace.CommLength && p.Markers > 0 {
			names = append(names, p.Comm)
		}
	}
	names = append(names, f.Contents.Launched...)
	for _, p := range f.Packages {
		names = append(names, p.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == except || name == "" })
}
