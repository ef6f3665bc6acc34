package battery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

const minute = 60 * units.Second

func (r *Result) find(s *analysis.Scope, out *analysis.Output) {
	var told []trace.Span
	// The kernel's wakeup sources come last, since they mostly repeat the apps' wakelocks.
	isKernels := func(h Holder) bool { return h.Kind == android.WakeupSource }
	ordered := slices.Concat(slices.DeleteFunc(slices.Clone(r.Holders), isKernels), slices.DeleteFunc(slices.Clone(r.Holders), func(h Holder) bool { return !isKernels(h) }))
	for _, h := range ordered {
		var f finding.Finding
		switch {
		case h.InDark >= max(minute, r.Dur/10) && (!isKernels(h) || lengthOf(trace.Without(h.spans, told)) > h.Held/2):
			f, told = r.heldFinding(h), trace.Union(append(told, h.spans...))
		case h.Count >= 10 && r.Dur >= 5*minute && r.Dur/units.Duration(h.Count) < 5*minute && !isKernels(h) && !strings.HasPrefix(h.Name, "*"):
			f = r.frequentFinding(h)
		default:
			continue
		}
		if s.App != nil && !h.isOurs && (h.App != "" || h.Kind == android.Wakeup) {
			f.Severity, f.Advice = finding.Low, ""
			f.Causes = append(f.Causes, "That is not the app's doing, but it is in the device's figures.")
		}
		// A job's wakelock has the job's name after a prefix.
		f.Culprits = []string{h.App + h.Name[strings.LastIndexByte(h.Name, '/')+1:]}
		f.Lanes = []doc.Lane{h.lane()}
		if r.Gauge != nil {
			f.Lanes = append(f.Lanes, doc.Lane{Name: "Battery level", Level: r.Gauge.level})
		}
		out.Find(f)
	}
}

func (h Holder) lane() doc.Lane {
	lane := doc.Lane{Name: prose.Capital(string(h.Kind)) + prose.After(" of ", h.App)}
	for _, span := range h.spans {
		lane.Pieces = append(lane.Pieces, doc.Piece{Ts: span.Start, Dur: units.Duration(span.Dur()), Name: h.Name, IsCause: true})
	}
	for _, ts := range h.instants {
		lane.Pieces = append(lane.Pieces, doc.Piece{Ts: ts, Depth: 1, Name: h.Name, IsCause: true})
	}
	return lane
}

func (h Holder) subject() string {
	switch {
	case h.Kind == android.WakeupSource:
		return "The kernel's wakeup source " + h.Name
	case h.Kind == android.Wakeup:
		return fmt.Sprintf("The kernel's wakeup %q", h.Name)
	case h.App == "":
		return fmt.Sprintf("The %s %s, whose app the trace does not name,", h.Kind, h.Name)
	}
	return fmt.Sprintf("The %s %s of %s", h.Kind, h.Name, h.App)
}

func (r *Result) heldFinding(h Holder) finding.Finding {
	longest := slices.MaxFunc(h.spans, func(a, b trace.Span) int { return int(min(1, max(-1, a.Dur()-b.Dur()))) })
	f := finding.Finding{
		ID: "long_wakelock", Severity: finding.Grade(h.InDark, 0, max(10*minute, r.Dur/4)), Ts: longest.Start, Dur: units.Duration(longest.Dur()),
		Summary: fmt.Sprintf("%s kept the device awake for %s of %s (%v).", h.subject(), h.Held.Clock(), r.Dur.Clock(), units.Share(h.Held, r.Dur)),
		Advice:  "Release it as soon as the work is done, and give it a timeout. Work that can wait belongs in WorkManager.",
	}
	if h.Count > 1 {
		f.Causes = []string{fmt.Sprintf("That was %s, of which the longest took %s.", units.Count(h.Count, "time"), f.Dur.Clock())}
	}
	if h.InDark < h.Held {
		f.Causes = append(f.Causes, fmt.Sprintf("For %s of that the screen was on anyway.", (h.Held-h.InDark).Clock()))
	}
	if r.Gauge != nil && r.Gauge.Discharging > 0 {
		f.Causes = append(f.Causes, fmt.Sprintf("The whole device %s; the trace cannot tell one app's part of that.", r.Gauge.discharge()))
	}
	if h.Kind != android.Wakelock {
		f.Advice = ""
	}
	return f
}

func (r *Result) frequentFinding(h Holder) finding.Finding {
	verb := map[android.HoldKind]string{android.Wakelock: "was taken", android.Job: "ran", android.Alarm: "went off", android.Wakeup: "came"}[h.Kind]
	every := r.Dur / units.Duration(h.Count)
	f := finding.Finding{
		ID: "frequent_wakeups", Severity: finding.Low, Ts: h.first,
		Summary: fmt.Sprintf("%s %s %s in %s, or every %s.", h.subject(), verb, units.Count(h.Count, "time"), r.Dur.Clock(), every.Clock()),
	}
	if h.Kind != android.Wakeup {
		f.Advice = "Do that work less often and in batches, so that the device can stay asleep between."
	}
	if every < minute && h.Kind != android.Wakelock {
		f.Severity = finding.Medium
	}
	if h.Held > 0 {
		f.Causes = []string{fmt.Sprintf("That took %s in all.", h.Held.Clock())}
	}
	return f
}
