package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// fileJudge judges the file as such, and the formats other than Perfetto's.
type fileJudge struct {
	recording
	*findings
}

// judgeFile reports the faults that a file of any format may have. They leave no part of it sure.
func (j fileJudge) judgeFile() {
	if j.Loss.Corrupt {
		j.add(lost, problem.Damaged, "The file is damaged: its compressed data is invalid or fails its checksum, "+
			"so anything in it may be wrong or missing.", "Copy it again from where it came.")
	}
	if j.isJoined() {
		j.add(lost, problem.Joined, fmt.Sprintf("The file joins %s. Their events are mixed, "+
			"and some may be lost or counted twice.", units.Count(j.Contents.Sessions, "recording")),
			"Analyze each of the original files by itself.")
	}
}

// judgeOtherFormat judges a file that has no config to hold it against.
func (j fileJudge) judgeOtherFormat() {
	if j.CutOff && !j.Loss.Corrupt {
		detail := map[trace.Format]string{
			trace.SimpleperfFormat: ", and may lack its symbols, which come last",
			trace.SystraceFormat:   ", or its last line has no line end and had to be left out",
		}[j.Format]
		j.add(lost, problem.CutOff, fmt.Sprintf("The %s is cut off%s.", j.Format, detail),
			"Let the recording finish, and copy it from the device again.")
	}
	if j.Loss.Damaged > 0 {
		j.add(lost, problem.Damaged, units.Count(j.Loss.Damaged, "record")+" could not be read.",
			"Copy it from the device again with `adb pull`.")
	}
	switch j.Format {
	case trace.HeapDumpFormat: // its reader refuses one that is not whole
		j.caveat("An hprof file shows one Java heap at one moment. It names no app, and has no threads or times.")
	case trace.SystraceFormat:
		appJudge(j).judgeApps()
		j.caveat("A systrace does not say what was asked for, nor always what was lost.")
		if j.Loss.KernelEvents > 0 {
			j.add(lost, problem.FtraceOverrun, fmt.Sprintf("The kernel lost %s.", units.Count(j.Loss.KernelEvents, "event")),
				"Give atrace a larger buffer with -b.")
		}
	case trace.SimpleperfFormat:
		appJudge(j).judgeApps()
		j.caveat("A simpleperf recording has only call stacks. These are samples of %s.", j.Timebase.Name)
		j.needSamples("The recording has no samples.", "Use the app while simpleperf records.")
		if j.Loss.SamplesLost > 0 {
			j.add(lost, problem.SamplesLost, fmt.Sprintf("simpleperf lost %s.", units.Count(j.Loss.SamplesLost, "sample")),
				"Record with a lower -f, or a larger -m.")
		}
	case trace.MethodTraceFormat:
		j.judgeMethods()
	case trace.JSONFormat:
		if at := j.Loss.InvalidAt; at > 0 {
			j.add(lost, problem.Damaged, fmt.Sprintf("Its JSON is not valid after byte %s, and was read up to there.", units.Number(at)),
				"Mend it there: JSON has no NaN, no comments, and no comma before a closing bracket.")
		}
		appJudge(j).judgeApps()
		j.caveat("A JSON trace has no scheduling, so a slice's time may be work or waiting. It does not say what was lost.")
	case trace.StackDumpFormat, trace.BugReportFormat, trace.LogcatFormat:
		j.findAppsInDumps()
		j.caveat("Stacks show one moment, and not for how long a thread had been there.")
		if slices.ContainsFunc(j.Dumps.Incidents, func(i *dump.Incident) bool { return i.IsPresumed }) {
			j.caveat("It does not say why they were dumped, so they are taken for an ANR's.")
		}
	}
}

// judgeDumps judges the file if it is one, or else those beside the trace.
func (j fileJudge) judgeDumps() {
	const copyAgain = "Copy it from the device again; the drop box itself keeps only the start of a long entry."
	switch {
	case !j.Dumps.IsCut || j.Loss.Corrupt:
	case j.Format.IsDump():
		j.add(lost, problem.CutOff, fmt.Sprintf("The %s is cut off, and was read up to the cut.", j.Format), copyAgain)
	default:
		j.caveat("A dump beside the trace is cut off, and was read up to the cut.")
	}
	if others := j.Dumps.OtherTraces; len(others) > 0 {
		j.caveat("The bug report also holds %s; read one by adding #NAME to its path.", prose.JoinAnd(tally.First(others, 5)))
	}
}

func (j fileJudge) findAppsInDumps() {
	var names []string
	for _, incident := range j.Dumps.Incidents {
		names = append(names, incident.Process)
		for _, process := range incident.Processes {
			names = append(names, process.Name)
		}
	}
	for _, app := range j.request.Apps {
		isFound := slices.ContainsFunc(names, func(name string) bool { return name == "" || android.IsAppProcessName(name, app) })
		if j.verdict.Apps = append(j.verdict.Apps, verdict.App{Name: app, Found: isFound}); isFound {
			continue
		}
		remedy := "Leave out --app to see whose it has."
		if nearest, ok := suggest.Misspelt(app, names); ok {
			remedy = fmt.Sprintf("Did you mean --app %s?", nearest)
		}
		j.add(fatal, problem.AppNotFound, fmt.Sprintf("The %s has no ANR, no crash and no stack of %s.", j.Format, app), remedy)
	}
}

func (j fileJudge) needSamples(message, remedy string) {
	if j.Span.Dur() == 0 {
		j.add(fatal, problem.NoData, message, remedy)
	}
}

func (j fileJudge) judgeMethods() {
	j.needSamples("The method trace has no calls.", "Use the app while it is traced.")
	if j.Loss.Overflowed {
		j.add(lost, problem.BufferFull, "The method trace filled its buffer, and has nothing from then on.",
			"Use a larger buffer, sampling, or --streaming.")
	}
	if j.Methods.IsSampled {
		j.caveat("The method trace was sampled, going by its times. It misses short calls, and cannot count calls.")
	} else {
		j.caveat("Tracing every call slows short methods the most, so they seem costlier than they are.")
	}
	if !j.Methods.HasWallTime {
		j.caveat("Its only clock is each thread's CPU time, so it shows no waiting, " +
			"and its threads' times do not line up.")
	}
}

// noteSkipped owns up to what the reader passed over.
func (j fileJudge) noteSkipped() {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(j.Contents.Skipped)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", what, units.Number(j.Contents.Skipped[what])))
	}
	tell := j.caveat
	if j.Format == trace.PerfettoFormat { // a source that was asked for and is not read has a caveat of its own
		tell = j.note
	}
	if len(parts) > 0 {
		tell("The file also has what capture does not read: %s.", prose.JoinAnd(parts))
	}
}
