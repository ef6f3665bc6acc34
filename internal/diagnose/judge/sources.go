package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/verdict"
)

// sourceJudge gives each data source its state.
type sourceJudge struct {
	recording
	*findings
}

func (j sourceJudge) judgeSources() {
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

func (j sourceJudge) noData() {
	if len(j.Contents.Processes) == 0 { // then the absence of an app says nothing more
		j.problems = slices.DeleteFunc(j.problems, func(p rankedProblem) bool { return p.ID == problem.AppNotFound })
	}
	isUntriggered := len(j.Setup.Triggers) > 0 && len(j.Contents.Triggers) == 0
	switch {
	case isUntriggered && len(j.Contents.Records) == 0:
		j.problems = nil // this explains every absence
		j.noTrigger()
	case len(j.verdict.Sources) == 0 && j.Config != nil:
		j.add(fatal, problem.NoData, "The trace holds no data: its config has no data source.",
			"Record with a preset, or add data sources to the config.")
	case len(j.problems) == 0:
		j.add(fatal, problem.NoData, "The trace holds none of the data that was asked for."+j.silences(),
			"Use the device during the capture, or record for longer.")
	default: // the other problems have the remedies
		j.add(fatal, problem.NoData, "The trace holds none of the data that was asked for."+j.silences(), "")
	}
}

// silences explains the sources whose silence would be harmless if the trace held anything else.
func (j sourceJudge) silences() string {
	var text strings.Builder
	for _, s := range j.verdict.Sources {
		isQuiet := s.State == verdict.Silent || s.State == verdict.Unchecked
		if isQuiet && datasource.Lookup(s.Name).Output != datasource.Metadata {
			fmt.Fprintf(&text, " %s: %s.", s.Name, s.Reason)
		}
	}
	return text.String()
}

// hasData reports whether the trace holds anything of substance. Metadata counts only if nothing
// more was asked for.
func (j sourceJudge) hasData() bool {
	onlyMetadata, hasMetadata := true, false
	for _, s := range j.verdict.Sources {
		isPoll := s.Name == datasource.ProcessStats || s.Name == datasource.SysStats
		switch kind := datasource.Lookup(s.Name).Output; {
		case isPoll && j.pollsOnlyAccompany(), j.isOptional(s.Name):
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

// pollsOnlyAccompany reports a capture that is about scheduling or a profile. Figures polled once a
// second are no substitute for either.
func (j sourceJudge) pollsOnlyAccompany() bool { return j.isProfile() || j.wantsSwitches() }

// hasUnreadData reports data that may be from a source of unknown name. Apps that use the Perfetto SDK
// name their own.
func (j sourceJudge) hasUnreadData() bool {
	c := &j.Contents
	return c.UnknownPackets > 0 || c.Records[datasource.TrackEvent] > 0 || c.Records[datasource.HeapDump] > 0
}

func (j sourceJudge) unsupported(name, reason string) verdict.Source {
	reason = sentencePart(reason)
	if datasource.Lookup(name).Output == datasource.Metadata {
		j.note("%s was left out: %s.", name, reason)
	} else {
		j.add(missing, problem.SourceUnsupported, fmt.Sprintf("%s was not recorded: %s.", name, reason), "")
	}
	return verdict.Source{Name: name, State: verdict.Unsupported, Reason: reason}
}

func (j sourceJudge) judgeSource(name string) verdict.Source {
	facts := datasource.Lookup(name)
	base := facts.Name
	s := verdict.Source{Name: name, State: verdict.Recorded, Records: j.Contents.Records[base]}
	// A sideloaded traced_probes is newer than the device.
	isPartOfAndroid := facts.Producer != datasource.Probes && base != datasource.TrackEvent
	isDeviceTooOld := j.Device.SDK != 0 && j.Device.SDK < facts.Since
	var remedy string
	switch {
	case base == datasource.Ftrace:
		ftrace := ftraceJudge(j)
		s.State, s.Reason, remedy = ftrace.judgeFtrace()
		ftrace.judgeWakeupSources()
	case s.Records > 0 && base == datasource.Perf && j.lacksStacks():
		s.State = verdict.Missing
		s.Reason, remedy = absence{j.recording}.whyNoProfile(base)
	case s.Records > 0:
	case facts.Output == datasource.Unread:
		s.State, s.Reason, remedy = j.judgeUnread(name)
	case isPartOfAndroid && isDeviceTooOld:
		reason := fmt.Sprintf("it needs API level %d, and the device has %d", facts.Since, j.Device.SDK)
		return j.unsupported(name, reason)
	default:
		s.State, s.Reason, remedy = absence{j.recording}.whyEmpty(base, facts)
	}
	if s.State == verdict.Missing && j.isOptional(name) {
		j.tolerate(problem.SourceMissing, fmt.Sprintf("No call stacks were sampled: %s.", s.Reason))
	} else if s.State == verdict.Missing {
		j.add(missing, problem.SourceMissing, fmt.Sprintf("%s recorded nothing: %s.", name, s.Reason), remedy)
	}
	return s
}

// judgeUnread judges a source whose packets capture cannot tell from others.
func (j sourceJudge) judgeUnread(name string) (state verdict.SourceState, cause, remedy string) {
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
