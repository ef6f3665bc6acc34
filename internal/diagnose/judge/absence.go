package judge

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// absence explains why a source other than ftrace has no data.
type absence struct{ recording }

func (a absence) whyEmpty(source string, facts datasource.Source) (state verdict.SourceState, cause, remedy string) {
	isOfProbes, isSteady := facts.Producer == datasource.Probes, facts.Output == datasource.Steady
	switch {
	case a.wasCrowdedOut(source):
		return verdict.Missing, crowdedOutCause, bufferRemedy
	case isOfProbes && facts.Output != datasource.Sporadic && a.probes().hitF2FSCrash():
		return verdict.Missing, "the crash of traced_probes took it along", ""
	case a.endsEarly() && (isSteady || source == datasource.ProcessStats):
		return verdict.Missing, endsEarlyCause, ""
	case isOfProbes && isSteady && (a.probes().died() || a.probes().leftNothing()):
		return verdict.Missing, probesCause, ""
	case source == datasource.Log && a.Device.IsUserBuild():
		return verdict.Missing, "Perfetto may read the log only on a userdebug or eng build",
			"Save the log with `adb logcat` instead."
	case source == datasource.Heapprofd && len(a.HeapProfiles) > 0:
		state, cause = a.whyNoAllocations()
		return state, cause, ""
	case source == datasource.Heapprofd, source == datasource.Perf, source == datasource.HeapDump:
		cause, remedy = a.whyNoProfile(source)
		return verdict.Missing, cause, remedy
	case facts.Output == datasource.Sporadic:
		return verdict.Silent, facts.Silence, ""
	}
	return a.whyNotPolled(source)
}

// whyNotPolled explains a source that should have written whatever the apps did.
func (a absence) whyNotPolled(source string) (state verdict.SourceState, cause, remedy string) {
	switch {
	case source == datasource.GPUCounters:
		return verdict.Missing, "the GPU's producer was not running, or does not know these counter ids",
			"Record with --preset gpu, which starts the producer where the device has one."
	case source == datasource.Power && a.probes().wrote():
		return verdict.Missing, "the device reports neither battery counters nor power rails", "Use a physical device."
	case source == datasource.ProcessStats && a.Contents.Switches > 0 && !a.probes().died():
		return verdict.Missing, "it found no process to name",
			"Give it a buffer of its own, with scan_all_processes_on_start, as the presets do."
	case datasource.Lookup(source).Output == datasource.Metadata:
		return verdict.Silent, "it had nothing to report", ""
	case source == datasource.SysStats && a.probes().wrote():
		return verdict.Missing, "it polls only if it has a period, and all its periods are multiples of the shortest",
			"Check the periods in sys_stats_config."
	}
	return verdict.Missing, probesCause, doctorRemedy
}

// whyNoAllocations explains heap profiles that have no samples.
func (a absence) whyNoAllocations() (state verdict.SourceState, cause string) {
	if slices.ContainsFunc(a.HeapProfiles, func(p trace.HeapProfile) bool { return p.RejectedConcurrent }) {
		return verdict.Missing, "another session was profiling the process"
	}
	return verdict.Silent, "the app was profiled, but allocated too little to be sampled"
}

func (a absence) whyNoProfile(source string) (cause, remedy string) {
	for _, target := range a.Setup.Targets[source] {
		if !strings.ContainsAny(target, "*?") {
			return a.whyNotProfiled(source, target)
		}
	}
	return "no process that it may profile was running",
		"Name a profileable app with --app. `capture doctor --app` checks one."
}

// whyNotProfiled gives the likely reason why a profiler has nothing of an app.
func (a absence) whyNotProfiled(source, app string) (cause, remedy string) {
	p, isListed := a.apps().packageNamed(app)
	isDebugBuild := a.Device.Fingerprint != "" && !a.Device.IsUserBuild()
	isAllowed := p.Debuggable || p.Profileable || isDebugBuild
	switch {
	case len(a.apps().processesOf(app)) == 0 && a.hasProcessNames():
		return app + " was not running", "Start it first, or add --launch cold."
	case isListed && !isAllowed:
		return app + " is neither profileable nor debuggable", profileableRemedy
	case !isAllowed:
		return app + " is probably neither profileable nor debuggable, or was not running", profileableRemedy
	case source == datasource.Perf:
		return app + " used no CPU time, or the kernel does not let traced_perf sample", useAppRemedy
	case source == datasource.HeapDump:
		return app + " did not answer in time, perhaps because it was frozen in the background",
			"Bring the app to the front, and record again."
	}
	return app + " was not running, or did not answer the profiler", useAppRemedy
}
