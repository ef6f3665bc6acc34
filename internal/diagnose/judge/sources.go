package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

func (j *judge) askedSources() []string {
	switch {
	case j.request.Sources != nil:
		return j.request.Sources
	case j.Config != nil:
		return j.Setup.Sources
	}
	return slices.Sorted(maps.Keys(j.Contents.Records))
}

func (j *judge) judgeSources() {
	for _, name := range j.askedSources() {
		if !slices.ContainsFunc(j.verdict.Sources, func(s verdict.Source) bool { return s.Name == name }) {
			j.verdict.Sources = append(j.verdict.Sources, j.judgeSource(name))
		}
	}
	for _, left := range j.request.LeftOut {
		j.verdict.Sources = append(j.verdict.Sources, j.unsupported(left.Source, left.Reason))
	}
	if !j.hasData() {
		j.noData()
	}
}

func (j *judge) noData() {
	if len(j.Contents.Processes) == 0 { // then the absence of an app says nothing more
		j.problems = slices.DeleteFunc(j.problems, func(p rankedProblem) bool { return p.ID == appNotFoundID })
	}
	switch {
	case len(j.Setup.Triggers) > 0 && len(j.Contents.Triggers) == 0 && len(j.Contents.Records) == 0:
		j.problems = nil // this explains every absence
		j.noTrigger()
	case len(j.verdict.Sources) == 0 && j.Config != nil:
		j.add(fatal, "no_data", "The trace holds no data: its config has no data source.", "Record with a preset, or add data sources to the config.")
	case len(j.problems) == 0:
		j.add(fatal, "no_data", "The trace holds none of the data that was asked for."+j.silences(),
			"Use the device during the capture, or record for longer.")
	default: // the other problems have the remedies
		j.add(fatal, "no_data", "The trace holds none of the data that was asked for."+j.silences(), "")
	}
}

// silences explains the sources whose silence would be harmless if the trace held anything else.
func (j *judge) silences() string {
	var text strings.Builder
	for _, s := range j.verdict.Sources {
		if (s.State == verdict.Silent || s.State == verdict.Unchecked) && datasource.Lookup(s.Name).Output != datasource.Metadata {
			fmt.Fprintf(&text, " %s: %s.", s.Name, s.Reason)
		}
	}
	return text.String()
}

// hasData reports whether the trace holds anything of substance. Metadata counts only if nothing
// more was asked for.
func (j *judge) hasData() bool {
	onlyMetadata, hasMetadata := true, false
	for _, s := range j.verdict.Sources {
		isPoll := s.Name == datasource.ProcessStats || s.Name == datasource.SysStats
		switch kind := datasource.Lookup(s.Name).Output; {
		case isPoll && j.pollsOnlyAccompany():
		case s.Name == datasource.ProcessStats && j.Contents.ProcessPolls > 0:
			return true
		case kind == datasource.Metadata, s.Name == datasource.Ftrace && j.ftraceOnlyNamesTasks():
			hasMetadata = hasMetadata || s.State == verdict.Recorded
		case s.State == verdict.Recorded:
			return true
		case s.State == verdict.Unchecked && j.hasUnreadData():
			return true
		default:
			onlyMetadata = false
		}
	}
	return onlyMetadata && (hasMetadata || j.Config == nil && j.hasUnreadData())
}

func (j *judge) isProfile() bool { return len(j.Setup.Targets) > 0 }

// pollsOnlyAccompany reports a capture that is about scheduling or a profile. Figures polled once a
// second are no substitute for either.
func (j *judge) pollsOnlyAccompany() bool { return j.isProfile() || j.wantsSwitches() }

// hasUnreadData reports data that may be from a source of unknown name. Apps that use the Perfetto SDK
// name their own.
func (j *judge) hasUnreadData() bool {
	c := &j.Contents
	return c.UnknownPackets > 0 || c.Records[datasource.TrackEvent] > 0 || c.Records[datasource.HeapDump] > 0
}

func (j *judge) unsupported(name, reason string) verdict.Source {
	reason = sentencePart(reason)
	if datasource.Lookup(name).Output == datasource.Metadata {
		j.note("%s was left out: %s.", name, reason)
	} else {
		j.add(missing, "source_unsupported", fmt.Sprintf("%s was not recorded: %s.", name, reason), "")
	}
	return verdict.Source{Name: name, State: verdict.Unsupported, Reason: reason}
}

func (j *judge) judgeSource(name string) verdict.Source {
	facts := datasource.Lookup(name)
	base := facts.Name
	s := verdict.Source{Name: name, State: verdict.Recorded, Records: j.Contents.Records[base]}
	var remedy string
	switch {
	case base == datasource.Ftrace:
		s.State, s.Reason, remedy = j.judgeFtrace()
		j.judgeWakeupSources()
	case s.Records > 0 && base == datasource.Perf && j.lacksStacks():
		s.State = verdict.Missing
		s.Reason, remedy = j.whyNoProfile(base)
	case s.Records > 0:
	case facts.Output == datasource.Unread:
		s.State, s.Reason, remedy = j.judgeUnread(name)
	// A sideloaded traced_probes is newer than the device.
	case j.Device.SDK != 0 && j.Device.SDK < facts.Since && facts.Producer != datasource.Probes && base != datasource.TrackEvent:
		return j.unsupported(name, fmt.Sprintf("it needs API level %d, and the device has %d", facts.Since, j.Device.SDK))
	default:
		s.State, s.Reason, remedy = j.whyEmpty(base, facts)
	}
	if s.State == verdict.Missing {
		j.add(missing, "source_missing", fmt.Sprintf("%s recorded nothing: %s.", name, s.Reason), remedy)
	}
	return s
}

// judgeUnread judges a source whose packets capture cannot tell from others.
func (j *judge) judgeUnread(name string) (state verdict.SourceState, cause, remedy string) {
	if meant, ok := datasource.Meant(name); ok {
		return verdict.Missing, "there is no source of that name", "Did you mean " + meant + "?"
	}
	switch {
	case j.hasUnreadData():
		j.caveat("%s was not checked: capture does not know its packets.", name)
	case slices.Contains(j.request.Unoffered, name):
		return verdict.Missing, "nothing on the device offers it", "`capture doctor --sources` lists the data sources."
	default:
		j.caveat("%s seems to have written nothing; capture does not know whether it should have.", name)
	}
	return verdict.Unchecked, "capture does not know its packets", ""
}

const (
	endsEarlyCause = "the trace ends before any of its data was written"
	probesCause    = "traced_probes, which runs it, is not running or has crashed"
	doctorRemedy   = "Run `capture doctor` to check the device."
)

func (j *judge) whyEmpty(source string, facts datasource.Source) (state verdict.SourceState, cause, remedy string) {
	switch {
	case j.wasCrowdedOut(source):
		return verdict.Missing, "other data took its place in the buffer", "Use a larger --buffer."
	case facts.Producer == datasource.Probes && facts.Output != datasource.Sporadic && j.hitF2FSCrash():
		return verdict.Missing, "the crash of traced_probes took it along", ""
	case j.endsEarly() && (facts.Output == datasource.Steady || source == datasource.ProcessStats):
		return verdict.Missing, endsEarlyCause, ""
	case datasource.Lookup(source).Producer == datasource.Probes && facts.Output == datasource.Steady && (j.probesDied() || j.probesLeftNothing()):
		return verdict.Missing, probesCause, ""
	case source == datasource.Log && j.Device.IsUserBuild():
		return verdict.Missing, "Perfetto may read the log only on a userdebug or eng build", "Save the log with `adb logcat` instead."
	case source == datasource.Heapprofd && len(j.HeapProfiles) > 0:
		state, cause = j.whyNoAllocations()
		return state, cause, ""
	case source == datasource.Heapprofd, source == datasource.Perf, source == datasource.HeapDump:
		cause, remedy = j.whyNoProfile(source)
		return verdict.Missing, cause, remedy
	case facts.Output == datasource.Sporadic:
		return verdict.Silent, facts.Silence, ""
	}
	return j.whyNotPolled(source, facts)
}

// whyNotPolled explains a source that should have written whatever the apps did.
func (j *judge) whyNotPolled(source string, facts datasource.Source) (state verdict.SourceState, cause, remedy string) {
	switch {
	case source == datasource.GPUCounters:
		return verdict.Missing, "the GPU's producer was not running, or does not know these counter ids",
			"Record with --preset gpu, which starts the producer where the device has one."
	case source == datasource.Power && j.probesWrote():
		return verdict.Missing, "the device reports neither battery counters nor power rails", "Use a physical device."
	case source == datasource.ProcessStats && j.Contents.Switches > 0 && !j.probesDied():
		return verdict.Missing, "it found no process to name", "Give it a buffer of its own, with scan_all_processes_on_start, as the presets do."
	case facts.Output == datasource.Metadata:
		return verdict.Silent, "it had nothing to report", ""
	case source == datasource.SysStats && j.probesWrote():
		return verdict.Missing, "it polls only if it has a period, and all its periods are multiples of the shortest", "Check the periods in sys_stats_config."
	}
	return verdict.Missing, probesCause, doctorRemedy
}

// whyNoAllocations explains heap profiles that have no samples.
func (j *judge) whyNoAllocations() (state verdict.SourceState, cause string) {
	if slices.ContainsFunc(j.HeapProfiles, func(p trace.HeapProfile) bool { return p.RejectedConcurrent }) {
		return verdict.Missing, "another session was profiling the process"
	}
	return verdict.Silent, "the app was profiled, but allocated too little to be sampled"
}

// lacksStacks reports that no sample has the stack that was asked for. The profiler still writes
// the samples of a process that it may not read.
func (j *judge) lacksStacks() bool {
	return j.Setup.SamplesStacks && !slices.ContainsFunc(j.Contents.Processes, func(p trace.ProcessSigns) bool { return p.Stacks > 0 })
}

func (j *judge) whyNoProfile(source string) (cause, remedy string) {
	for _, target := range j.Setup.Targets[source] {
		if !strings.ContainsAny(target, "*?") {
			return j.whyNotProfiled(source, target)
		}
	}
	return "no process that it may profile was running", "Name a profileable app with --app. `capture doctor --app` checks one."
}

// probesWrote reports that traced_probes was alive, since some source that it runs left a mark.
func (j *judge) probesWrote() bool {
	for source := range j.Contents.Records {
		if datasource.Lookup(source).Producer == datasource.Probes {
			return true
		}
	}
	return j.Loss.FtraceStarted
}

// wasCrowdedOut reports that the source's buffer lost data.
func (j *judge) wasCrowdedOut(source string) bool {
	for i, stats := range j.Loss.Buffers {
		if i < len(j.Setup.Buffers) && slices.Contains(j.Setup.Buffers[i].Sources, source) && datasource.Lookup(source).Output == datasource.Steady {
			return stats.ChunksOverwritten > 0 || stats.ChunksDiscarded > 0
		}
	}
	return false
}
