package config

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/model/datasource"
)

// maxAtraceApp is the longest value of the system property that holds an app's name.
const maxAtraceApp = 91

// fitFtrace removes the names that would silently cost the whole source, or every app section:
// up to Android 11 one illegal character does the first, up to 12L one unknown category the second.
func (f *fitter) fitFtrace(ftrace *pb.FtraceConfig) {
	where := originsIn(notesOf(ftrace))
	fit := func(kind Kind, field string, names []string, rule func(name string) (sent, reason string)) []string {
		var kept []string
		for _, name := range distinct(names) {
			sent, reason := rule(name)
			if reason != "" {
				f.omit(kind, name, where.element(field, name), reason)
			}
			if sent != "" {
				kept = append(kept, sent)
			}
		}
		return distinct(kept)
	}
	offered := f.offeredCategories()
	f.addWakeups(ftrace)
	ftrace.FtraceEvents = fit(KindEvent, "ftrace_events", ftrace.FtraceEvents, f.fitEvent)
	ftrace.AtraceApps = fit(KindApp, "atrace_apps", ftrace.AtraceApps, f.fitApp)
	ftrace.AtraceCategories = fit(KindCategory, "atrace_categories", ftrace.AtraceCategories, func(name string) (string, string) {
		return f.fitCategory(name, offered)
	})
	if f.perfettoLevel < android10 && ftrace.BufferSizeKb == nil {
		ftrace.BufferSizeKb = new(uint32(2048)) // per CPU; later releases default to this
	}
}

// addWakeups stands sched_wakeup beside sched_waking, which the SELinux policy of Android 11 and
// older closes without a word (AOSP sepolicy, private/genfs_contexts).
func (f *fitter) addWakeups(ftrace *pb.FtraceConfig) {
	isWaking := func(event string) bool { return withoutGroup(event) == "sched_waking" }
	if f.device.APILevel <= android11 && (slices.ContainsFunc(ftrace.FtraceEvents, isWaking) || slices.Contains(ftrace.AtraceCategories, "sched")) {
		ftrace.FtraceEvents = append(ftrace.FtraceEvents, "sched/sched_wakeup")
	}
}

func (f *fitter) fitEvent(event string) (sent, reason string) {
	switch {
	case f.perfettoLevel < android10 && consistsOf(withoutGroup(event), "."):
		return withoutGroup(event), ""
	case f.perfettoLevel < android10:
		return "", "Android 9 takes only whole event names, without wildcards"
	case f.perfettoLevel < android12 && !consistsOf(event, "/*"):
		return "", illegalCharacter
	}
	return event, ""
}

const illegalCharacter = "before Android 12, a character in this name would switch all of ftrace off"

func (f *fitter) fitApp(app string) (sent, reason string) {
	level := f.device.APILevel
	switch {
	case strings.Contains(app, ","):
		return "", "atrace takes one name for each atrace_apps, without commas"
	case len(app) > maxAtraceApp && level >= android12:
		return app[:maxAtraceApp-1] + "*", ""
	case level >= android12, app == everyApp && level >= android10:
		return app, ""
	case strings.HasSuffix(app, subprocesses):
		return "", "the sections of sub-processes need " + release(android12)
	case len(app) <= maxAtraceApp && !isPattern(app) && (consistsOf(app, ".") || f.device.Sideloaded):
		return app, ""
	case level >= android10:
		return everyApp, "atrace cannot match this name before Android 12, so every app's sections are recorded instead"
	case app == everyApp:
		return "", "before Android 10, atrace records the sections only of apps that are named; use --app"
	}
	return "", "atrace cannot match this name before Android 10"
}

// offeredCategories returns the categories that the device lists. An empty list says only that
// atrace could not be asked.
func (f *fitter) offeredCategories() []string {
	offered := slices.Clone(f.device.AtraceCategories)
	for _, category := range f.descriptor(datasource.Ftrace).GetFtraceDescriptor().GetAtraceCategories() {
		offered = append(offered, category.GetName())
	}
	return offered
}

func (f *fitter) fitCategory(category string, offered []string) (sent, reason string) {
	switch {
	case f.perfettoLevel < android12 && !consistsOf(category, "."):
		return "", illegalCharacter
	case slices.Contains(offered, category):
		return category, ""
	case len(offered) > 0:
		return "", "the device does not have it" + categoryHint(category, offered)
	case f.device.APILevel >= android13 || slices.Contains(datasource.UserCategories(f.device.APILevel), category):
		return category, ""
	}
	return "", "the device did not list its categories, and one that it lacks would cost every app section"
}

func categoryHint(category string, offered []string) string {
	if datasource.IsCategory(category) {
		return ""
	}
	if nearest, ok := suggest.Nearest(category, offered); ok {
		return "; did you mean " + nearest + "?"
	}
	if strings.Contains(category, "_") {
		return "; an ftrace event needs its group, as in sched/sched_switch"
	}
	return ""
}

func withoutGroup(event string) string { return event[strings.LastIndex(event, "/")+1:] }
