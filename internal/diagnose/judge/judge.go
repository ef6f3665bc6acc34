package judge

import (
	"fmt"

	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// Trace compares a trace with what was asked for. It needs no more than ingest.Survey reads.
func Trace(t *trace.Trace, r Request) verdict.Verdict {
	rec := recording{t, r}
	found := &findings{}
	whole := newWholeTime(t)
	file := fileJudge{rec, found}
	file.judgeFile()
	if t.Format == trace.PerfettoFormat {
		appJudge{rec, found}.judgeApps()
		sourceJudge{rec, found}.judgeSources()
		lossJudge{rec, found, whole}.judgeLoss()
		ftraceJudge{rec, found}.noteSetup()
	} else {
		file.judgeOtherFormat()
	}
	file.judgeDumps()
	file.noteSkipped()
	v := found.conclude()
	v.Whole = whole.result()
	if !found.explainThemselves() || rec.probes().died() {
		v.DeviceLog = troubleLines(r.DeviceLog)
	}
	return v
}

// Empty explains a trace of zero bytes. triggers says whether the config waits for any.
func Empty(r Request, triggers bool) verdict.Verdict {
	found := &findings{}
	switch {
	case r.Interrupted != "":
		found.add(fatal, problem.NoData,
			fmt.Sprintf("The trace is empty: %s before anything was written.", sentencePart(r.Interrupted)),
			"Record again. Without --ring, what is recorded reaches the device's storage every few seconds.")
	case triggers:
		found.noTrigger()
	default:
		found.add(fatal, problem.NoData,
			"The trace is empty: perfetto wrote nothing. It was killed, or traced rejected the session.", doctorRemedy)
	}
	v := found.conclude()
	for _, name := range r.Sources {
		v.Sources = append(v.Sources, verdict.Source{Name: name, State: verdict.Missing})
	}
	for _, left := range r.LeftOut {
		source := verdict.Source{Name: left.Source, State: verdict.Unsupported, Reason: left.Reason}
		v.Sources = append(v.Sources, source)
	}
	for _, name := range r.Apps {
		v.Apps = append(v.Apps, verdict.App{Name: name})
	}
	v.DeviceLog = troubleLines(r.DeviceLog)
	return v
}

// Assurance is what can be said for a good trace, as a clause. Its Caveats should follow.
func Assurance(v verdict.Verdict) string {
	if len(v.Tolerated) > 0 {
		return "it holds what was asked for, within these limits."
	}
	if len(v.Caveats) > 0 {
		return "no loss was found, within these limits."
	}
	return "it holds what was asked for, and nothing was lost."
}
