package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// appPlaceholder stands in a config for the apps that the user names.
	appPlaceholder = "{app}"
	everyApp       = "*"
	subprocesses   = ":*"
	// markerEvent carries app sections. atrace switches it on too, but only where atrace works.
	markerEvent = "ftrace/print"
)

var errNeedsApp = errors.New(`the config profiles "` + appPlaceholder + `", so it needs an app: name one with --app`)

// NeedsApp reports whether a profiler's target is "{app}", so that [Merge] must be given an app.
func (c *Config) NeedsApp() bool {
	return slices.ContainsFunc(c.trace.GetDataSources(), func(source *pb.TraceConfig_DataSource) bool {
		return slices.ContainsFunc(profilerTargets(source.GetConfig()), func(names *[]string) bool {
			return slices.Contains(*names, appPlaceholder)
		})
	})
}

// profilerTargets returns the lists of process names that a profiler's settings have.
func profilerTargets(settings *pb.DataSourceConfig) []*[]string {
	var lists []*[]string
	if heap := settings.GetHeapprofdConfig(); heap != nil {
		lists = append(lists, &heap.ProcessCmdline)
	}
	if dump := settings.GetJavaHprofConfig(); dump != nil {
		lists = append(lists, &dump.ProcessCmdline)
	}
	if perf := settings.GetPerfEventConfig(); perf != nil {
		lists = append(lists, &perf.TargetCmdline)
		if scope := perf.GetCallstackSampling().GetScope(); scope != nil {
			lists = append(lists, &scope.TargetCmdline)
		}
	}
	return lists
}

// target points atrace and the profilers at apps.
func (c *Config) target(apps []string) error {
	named := slices.DeleteFunc(slices.Clone(apps), func(app string) bool { return app == everyApp })
	c.apps = distinct(slices.Concat(c.apps, named))
	if len(named) == 0 && c.NeedsApp() {
		return errNeedsApp
	}
	marked := withSubprocesses(apps)
	if len(apps) == 0 {
		marked = []string{everyApp}
	}
	for _, source := range c.trace.DataSources {
		settings := source.GetConfig()
		if ftrace := settings.GetFtraceConfig(); ftrace != nil {
			ftrace.AtraceApps = fillPlaceholder(ftrace.AtraceApps, marked)
		}
		if lacksTarget(settings) {
			if len(named) == 0 {
				c.warn(notesOf(source).Self, "%s has no process to profile, and will record nothing; name one with --app", settings.GetName())
				continue
			}
			giveTarget(settings)
		}
		profiled := withSubprocesses(named)
		if settings.GetName() == datasource.Heapprofd { // it takes no patterns on any release
			profiled = named
		} else if settings.GetName() == datasource.Perf && slices.ContainsFunc(named, isPackage) {
			profiled = append(profiled, pb.StartingApp)
		}
		for _, names := range profilerTargets(settings) {
			*names = fillPlaceholder(*names, profiled)
		}
		if tracepoint := settings.GetPerfEventConfig().GetTimebase().GetTracepoint(); tracepoint.GetFilter() != "" {
			tracepoint.Filter = new(fillMainThreads(tracepoint.GetFilter(), named))
		}
	}
	return nil
}

// fillMainThreads makes a tracepoint's filter match the apps' main threads, whose names are the ends of theirs.
func fillMainThreads(filter string, apps []string) string {
	const clause = `prev_comm == "` + appPlaceholder + `"`
	var clauses []string
	for _, app := range apps {
		comm := app[max(0, len(app)-trace.CommLength):]
		if name := path.Base(app); !strings.Contains(app, ".") || name != app { // the kernel keeps a program's beginning
			comm = name[:min(len(name), trace.CommLength)]
		}
		clauses = append(clauses, strings.Replace(clause, appPlaceholder, comm, 1))
	}
	return strings.ReplaceAll(filter, clause, strings.Join(clauses, " || "))
}

// lacksTarget reports whether a heap profiler has no process. Templates leave "pid: 0" to fill in.
func lacksTarget(settings *pb.DataSourceConfig) bool {
	isReal := func(pid uint64) bool { return pid != 0 }
	switch heap, dump := settings.GetHeapprofdConfig(), settings.GetJavaHprofConfig(); settings.GetName() {
	case datasource.Heapprofd:
		return !heap.GetAll() && len(heap.GetProcessCmdline()) == 0 && !slices.ContainsFunc(heap.GetPid(), isReal)
	case datasource.HeapDump:
		return len(dump.GetProcessCmdline()) == 0 && !slices.ContainsFunc(dump.GetPid(), isReal)
	}
	return false
}

func giveTarget(settings *pb.DataSourceConfig) {
	if settings.GetName() == datasource.Heapprofd {
		heap := ensure(&settings.HeapprofdConfig)
		heap.Pid, heap.ProcessCmdline = nil, []string{appPlaceholder}
	} else {
		dump := ensure(&settings.JavaHprofConfig)
		dump.Pid, dump.ProcessCmdline = nil, []string{appPlaceholder}
	}
}

func fillPlaceholder(names, apps []string) []string {
	at := slices.Index(names, appPlaceholder)
	if at < 0 {
		return names
	}
	filled := distinct(slices.Concat(names[:at], apps, names[at:]))
	return slices.DeleteFunc(filled, func(name string) bool { return name == appPlaceholder })
}

// withSubprocesses adds "pkg:*" for each package: a name matches only the whole process name.
func withSubprocesses(apps []string) []string {
	var names []string
	for _, app := range apps {
		names = append(names, app)
		if isPackage(app) {
			names = append(names, app+subprocesses)
		}
	}
	return names
}

func isPackage(app string) bool { return strings.Contains(app, ".") && consistsOf(app, ".") }

func checkApp(app string) error {
	const longestName = 255
	pkg, _, hasActivity := strings.Cut(app, "/")
	switch {
	case app == everyApp:
		return nil
	case hasActivity && pkg != "" && consistsOf(pkg, "."):
		return fmt.Errorf("%q is not a package name; leave out the activity: %s", app, pkg)
	case strings.HasSuffix(strings.ToLower(app), ".apk"):
		return fmt.Errorf("%q is a file; name the installed package, such as com.example.app", app)
	case app == "" || len(app) > longestName || !consistsOf(app, ".:/@-") || strings.ContainsAny(app[:1], ".:@-"):
		return fmt.Errorf("%q is not a package or process name, such as com.example.app or com.example.app:remote", app)
	}
	return nil
}

func checkEvent(event string) error {
	group, name, isFtrace := strings.Cut(event, "/")
	if group == "" || !consistsOf(group, ".-") || isFtrace && (name == "" || name != "*" && !consistsOf(name, "-")) {
		return fmt.Errorf("%q is neither an atrace category, such as gfx, nor an ftrace event, such as sched/sched_switch or irq/*", event)
	}
	return nil
}

func eventsPart(events []string) *pb.TraceConfig {
	ftrace := &pb.FtraceConfig{}
	for _, event := range distinct(slices.Clone(events)) {
		if strings.Contains(event, "/") {
			ftrace.FtraceEvents = append(ftrace.FtraceEvents, event)
		} else {
			ftrace.AtraceCategories = append(ftrace.AtraceCategories, event)
		}
	}
	if len(ftrace.AtraceCategories) > 0 {
		ftrace.FtraceEvents = distinct(append(ftrace.FtraceEvents, markerEvent))
	}
	settings := &pb.DataSourceConfig{Name: new(datasource.Ftrace), FtraceConfig: ftrace}
	return &pb.TraceConfig{DataSources: []*pb.TraceConfig_DataSource{{Config: settings}}}
}

// consistsOf reports whether name has only ASCII letters, digits, underscores and the given punctuation.
func consistsOf(name, punctuation string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return !isWordPart(r) && !strings.ContainsRune(punctuation, r) })
}
