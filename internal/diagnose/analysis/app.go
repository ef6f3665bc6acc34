package analysis

import (
	"slices"

	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// AppSource says how the report's app was chosen.
type AppSource string

// The ways of choosing an app.
const (
	AppRequested   AppSource = "requested"
	AppFromConfig  AppSource = "config"
	AppFromStartup AppSource = "startup"
)

// App is the app, or the apps, that a report is about.
type App struct {
	Names  []string  `json:"names"`
	Source AppSource `json:"source"`
	// Processes are those of the app that the trace knows, sub-processes and restarts included.
	Processes []ProcessRef `json:"processes"`
	// Others are the apps that could have been chosen instead.
	Others []string `json:"others,omitempty"`
	// Debuggable reports a debug build, which runs much slower than a release.
	Debuggable bool `json:"debuggable,omitempty"`
	// Compilation is the filter that its code was compiled with, such as "speed-profile" or "verify".
	// ART marks it when a process starts.
	Compilation string `json:"compilation,omitempty"`
}

// isNamed reports whether there is one app, and this is its name. The receiver may be nil.
func (a *App) isNamed(name string) bool { return a != nil && len(a.Names) == 1 && a.Names[0] == name }

// Users lists the Android users whose copies of the app ran. The receiver may be nil.
func (a *App) Users() []int {
	if a == nil {
		return nil
	}
	var users []int
	for _, process := range a.Processes {
		users = append(users, process.User)
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// chooseApp settles which processes the report is about.
func (s *Scope) chooseApp(requested []string) {
	s.App = &App{Names: requested, Source: AppRequested}
	if len(requested) == 0 {
		s.App = s.guessApp()
	}
	for i := range s.Trace.Processes {
		id := trace.ProcessID(i)
		if s.Trace.Processes[id].PID != 0 && (s.App == nil || slices.ContainsFunc(s.App.Names, func(app string) bool { return s.inApp(id, app) })) {
			s.Processes = append(s.Processes, id)
			s.covered[id] = true
		}
	}
	if s.App == nil {
		return
	}
	s.App.Processes = []ProcessRef{}
	for _, id := range s.Processes {
		s.App.Processes = append(s.App.Processes, s.ProcessRef(id))
	}
	s.App.Compilation = android.CompilationFilter(s.Trace, s.Processes)
	s.App.Debuggable = slices.ContainsFunc(s.Trace.Packages, func(p trace.Package) bool {
		return p.Debuggable && slices.Contains(s.App.Names, p.Name)
	})
}

// inApp also knows a process that has no name, when it is all that a heap profiler recorded and the
// config names one app.
func (s *Scope) inApp(process trace.ProcessID, app string) bool {
	return android.InApp(s.Trace, process, app) ||
		s.Trace.Processes[process].Name == "" && slices.Equal(s.Trace.Setup.Apps, []string{app}) && process == s.profiledProcess()
}

// profiledProcess returns the process of all heap profiles and dumps, or NoProcess if there are several.
func (s *Scope) profiledProcess() trace.ProcessID {
	var processes []trace.ProcessID
	for _, profile := range s.Trace.HeapProfiles {
		processes = append(processes, profile.Process)
	}
	for _, dump := range s.Trace.HeapDumps {
		processes = append(processes, dump.Process)
	}
	processes = slices.Compact(processes)
	if len(processes) != 1 {
		return trace.NoProcess
	}
	return processes[0]
}

// guessApp takes the apps of the config that are in the trace. A benchmark's config also names its
// own runner, so those that were launched come first. With no app in the config, it takes the one
// whose startup was longest.
func (s *Scope) guessApp() *App {
	var launched []string
	var longest *android.Startup
	for _, startup := range s.Events.Startups() {
		if !slices.Contains(launched, startup.Package) {
			launched = append(launched, startup.Package)
		}
		if longest == nil || startup.Span.Dur() > longest.Span.Dur() {
			longest = &startup
		}
	}
	var configured, both []string
	for _, app := range s.Trace.Setup.Apps {
		if slices.Contains(launched, app) {
			both = append(both, app)
		}
		if slices.Contains(launched, app) || s.hasProcess(app) {
			configured = append(configured, app)
		}
	}
	choose := func(source AppSource, names ...string) *App {
		app := &App{Names: names, Source: source}
		for _, other := range slices.Concat(configured, launched) {
			if !slices.Contains(names, other) && !slices.Contains(app.Others, other) {
				app.Others = append(app.Others, other)
			}
		}
		return app
	}
	switch {
	case len(both) > 0:
		return choose(AppFromConfig, both...)
	case len(configured) > 0:
		return choose(AppFromConfig, configured...)
	case longest != nil:
		return choose(AppFromStartup, longest.Package)
	}
	// A config may give a heap profiler a pid rather than a name.
	if name := s.ProcessRef(s.profiledProcess()).Process; name != "" {
		return choose(AppFromConfig, name)
	}
	return nil
}

func (s *Scope) hasProcess(app string) bool {
	for i := range s.Trace.Processes {
		if s.inApp(trace.ProcessID(i), app) {
			return true
		}
	}
	return false
}
