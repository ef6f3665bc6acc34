package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// severity orders problems, worst first.
type severity int

const (
	fatal   severity = iota // the trace is bad
	lost                    // data was recorded, and is gone
	missing                 // data was asked for, and never came
)

type rankedProblem struct {
	verdict.Problem
	severity severity
}

// judge gathers the findings about one trace.
type judge struct {
	*trace.Trace
	request  Request
	verdict  verdict.Verdict
	problems []rankedProblem

	// whole is the time that no loss has touched, if hasLoss and not isScattered.
	whole                trace.Span
	hasLoss, isScattered bool
}

// Trace compares a trace with what was asked for. It needs no more than ingest.Survey reads.
func Trace(t *trace.Trace, r Request) verdict.Verdict {
	j := &judge{Trace: t, request: r, whole: t.Contents.Span}
	j.whole.Start = max(j.whole.Start, min(t.Contents.Started, j.whole.End))
	j.judgeFile()
	if t.Format == trace.PerfettoFormat {
		j.judgeApps()
		j.judgeSources()
		j.judgeLoss()
		j.noteSetup()
	} else {
		j.judgeOtherFormat()
	}
	j.noteSkipped()
	return j.conclude()
}

// Empty explains a trace of zero bytes. triggers says whether the config waits for any.
func Empty(r Request, triggers bool) verdict.Verdict {
	j := &judge{Trace: &trace.Trace{}, request: r}
	switch {
	case r.Interrupted != "":
		j.add(fatal, "no_data", fmt.Sprintf("The trace is empty: %s before anything was written.", sentencePart(r.Interrupted)),
			"Record again. Without --ring, what is recorded reaches the device's storage every few seconds.")
	case triggers:
		j.noTrigger()
	default:
		j.add(fatal, "no_data", "The trace is empty: perfetto wrote nothing. It was killed, or traced rejected the session.",
			"Run `capture doctor` to check the device.")
	}
	for _, name := range r.Sources {
		j.verdict.Sources = append(j.verdict.Sources, verdict.Source{Name: name, State: verdict.Missing})
	}
	for _, left := range r.LeftOut {
		j.verdict.Sources = append(j.verdict.Sources, verdict.Source{Name: left.Source, State: verdict.Unsupported, Reason: left.Reason})
	}
	for _, name := range r.Apps {
		j.verdict.Apps = append(j.verdict.Apps, verdict.App{Name: name})
	}
	return j.conclude()
}

func (j *judge) noTrigger() {
	j.add(fatal, "no_trigger", "The trace is empty: its config keeps data only when a trigger fires, and none did.",
		"Fire one with `adb shell /system/bin/trigger_perfetto NAME`, or record with --ring and no triggers.")
}

// add notes a problem. Its text may quote the trace or the device, so it is made safe to print.
func (j *judge) add(s severity, id, message, remedy string) {
	problem := verdict.Problem{ID: id, Message: safetext.Line(message), Remedy: safetext.Line(remedy)}
	j.problems = append(j.problems, rankedProblem{problem, s})
}

func (j *judge) note(format string, args ...any) {
	j.verdict.Notes = append(j.verdict.Notes, safetext.Line(fmt.Sprintf(format, args...)))
}

func (j *judge) caveat(format string, args ...any) {
	j.verdict.Caveats = append(j.verdict.Caveats, safetext.Line(fmt.Sprintf(format, args...)))
}

func (j *judge) conclude() verdict.Verdict {
	v := j.verdict
	v.Status = verdict.Good
	slices.SortStableFunc(j.problems, func(a, b rankedProblem) int { return cmp.Compare(a.severity, b.severity) })
	isExplained := true
	for _, p := range j.problems {
		v.Problems = append(v.Problems, p.Problem)
		isExplained = isExplained && (p.severity == lost && p.ID != gapID || p.ID == "source_unsupported")
	}
	if len(j.problems) > 0 {
		v.Status = verdict.Incomplete
		if j.problems[0].severity == fatal {
			v.Status = verdict.Bad
		}
	}
	if j.hasLoss && !j.isScattered && j.whole.Dur() > 0 {
		v.Whole = &verdict.Span{StartNS: j.whole.Start, EndNS: j.whole.End}
	}
	if !isExplained || j.probesDied() {
		v.DeviceLog = telling(j.request.DeviceLog)
	}
	return v
}

// telling picks the lines of the device's log that are worth quoting: the last ones that sound like
// trouble or, with none of those, the very last ones.
func telling(log string) []string {
	const maxTrouble, maxOther = 8, 3
	var trouble, other []string
	for line := range strings.Lines(log) {
		line = safetext.Line(strings.TrimSpace(line))
		switch {
		case line == "" || strings.HasPrefix(line, "---------"): // logcat's own headings
		case containsAny(strings.ToLower(line), " e perfetto", "e/perfetto", "error", "fail", "denied", "busy", "in use", "reject", "disconnect",
			"crash", "fatal", "resetting", "timed out", "timeout", "unable", "could not", "cannot", "not profileable", "unknown", "unsupported"):
			trouble = append(trouble, line)
		default:
			other = append(other, line)
		}
	}
	if len(trouble) > 0 {
		return trouble[max(0, len(trouble)-maxTrouble):]
	}
	return other[max(0, len(other)-maxOther):]
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func sentencePart(text string) string { return strings.TrimRight(strings.TrimSpace(text), ".") }

// list joins names, leaving out all but the first few.
func list(names []string) string {
	const shown = 4
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (j *judge) packageNamed(name string) (trace.Package, bool) {
	name, _, _ = strings.Cut(name, ":")
	i := slices.IndexFunc(j.Packages, func(p trace.Package) bool { return p.Name == name })
	if i < 0 {
		return trace.Package{}, false
	}
	return j.Packages[i], true
}

// Assurance is what can be said for a good trace, as a clause. Its Caveats should follow.
func Assurance(v verdict.Verdict) string {
	if len(v.Caveats) > 0 {
		return "no loss was found, within these limits."
	}
	return "it holds what was asked for, and nothing was lost."
}
