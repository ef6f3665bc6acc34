package android

import (
	"path"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/anyof"
	"github.com/capture/capture/internal/model/trace"
)

// PackageOf returns the installed package that a process belongs to by its uid, or nil. Of packages
// that share a uid, it takes the one with the longest name that the process's name starts with.
func PackageOf(t *trace.Trace, id trace.ProcessID) *trace.Package {
	process := &t.Processes[id]
	if process.UID == trace.NoUID {
		return nil
	}
	var only, longest *trace.Package
	sharers := 0
	for i := range t.Packages {
		candidate := &t.Packages[i]
		if candidate.UID != process.AppID() {
			continue
		}
		only, sharers = candidate, sharers+1
		if strings.HasPrefix(process.Name, candidate.Name) && (longest == nil || len(candidate.Name) > len(longest.Name)) {
			longest = candidate
		}
	}
	if sharers == 1 {
		return only
	}
	return longest
}

// inPackageForPerfetto is Perfetto's test of whether a process is a package's.
func inPackageForPerfetto(t *trace.Trace, id trace.ProcessID, name string) bool {
	if len(t.Packages) == 0 {
		process := &t.Processes[id]
		// A late rename leaves a process with only the end of its command line for a name.
		if len(process.Name) == trace.CommLength && strings.HasSuffix(process.Cmdline, process.Name) {
			return strings.HasPrefix(process.Cmdline, name)
		}
		return strings.HasPrefix(process.Name, name)
	}
	owner := PackageOf(t, id)
	return owner != nil && owner.Name == name
}

// InApp reports whether a process is an app's, given the app's package or process name. Unlike
// Perfetto it needs no uid, and does not take com.example.other for a part of com.example.
func InApp(t *trace.Trace, id trace.ProcessID, app string) bool {
	process := &t.Processes[id]
	name := process.Name
	if name == "" && process.MainThread != trace.NoThread {
		name = t.Threads[process.MainThread].Name
	}
	if IsAppProcessName(name, app) || name != "" && Program(name) == Program(app) {
		return true
	}
	if signs := t.Contents.Process(process.PID); process.Cmdline == "" && signs != nil && signs.Window == app && app != "" {
		return true
	}
	// Without a command line there is only the kernel's name.
	if (process.Cmdline == "" || process.Cmdline == name && process.UID == trace.NoUID) && trace.IsCutFrom(name, app) {
		return true
	}
	if !trace.IsAppUID(process.UID) {
		return false
	}
	owner := PackageOf(t, id)
	return owner != nil && owner.Name == app
}

// Program drops a command's folder and a HAL's version, as the profilers do to match their targets.
func Program(command string) string {
	program, _, _ := strings.Cut(path.Base(command), "@")
	return program
}

// IsAppProcessName reports whether a name is that of an app's main process or of a sub-process.
func IsAppProcessName(name, app string) bool {
	rest, ok := strings.CutPrefix(name, app)
	return ok && (rest == "" || rest[0] == ':')
}

// CompilationFilter returns the filter that ART reported for the first installed APK that the
// processes opened, or "". Its slice is "location=PATH status=... filter=NAME reason=...".
func CompilationFilter(t *trace.Trace, processes []trace.ProcessID) string {
	for _, id := range slicesPrefixed(t, "location=/data/app/") {
		if _, rest, ok := strings.Cut(t.SliceName(id), " filter="); ok && slices.Contains(processes, t.SliceProcess(id)) {
			filter, _, _ := strings.Cut(rest, " ")
			return filter
		}
	}
	return ""
}

// ProgramName drops the folder from a native process's name.
func ProgramName(process string) string {
	if strings.HasPrefix(process, "/") {
		return path.Base(process)
	}
	return process
}

// MayBeApp reports whether a process is an installed app's, as far as its uid or else its name shows.
// It may be given NoProcess.
func MayBeApp(t *trace.Trace, id trace.ProcessID) bool {
	if id == trace.NoProcess {
		return false
	}
	process := &t.Processes[id]
	if process.UID > 0 {
		return trace.IsAppUID(process.UID)
	}
	name := process.Name
	if name == "" && process.MainThread != trace.NoThread {
		name = t.Threads[process.MainThread].Name
	}
	return strings.Contains(name, ".") && !strings.ContainsAny(name, "/@")
}

// IsInstalled reports whether a file is an app's, and not Android's own.
func IsInstalled(file string) bool {
	return anyof.Contains(file, "/data/app/", "/data/app-lib/", "/data/data/", "/data/user", "/data/local/", "/mnt/expand/")
}
