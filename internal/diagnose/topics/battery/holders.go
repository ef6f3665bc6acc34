package battery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Holder is one app's wakelocks, jobs or alarms of one name, or one of the kernel's.
type Holder struct {
	Kind android.HoldKind `json:"kind"`
	Name string           `json:"name"`
	// App is empty for the kernel, and where the trace does not say.
	App string `json:"app,omitempty"`
	// Count is of those that began in the window.
	Count int `json:"count"`
	// Held counts no time twice, and none in which the device was suspended all the same.
	Held units.Duration `json:"held_ms"`
	// InDark is the part of Held in which the screen was not known to be on.
	InDark units.Duration `json:"screen_off_ms"`

	spans []trace.Span
	first trace.Nanos
	// instants are the times of those that have no length, as alarms do.
	instants []trace.Nanos
	isOurs   bool
}

// App is all that one app did to keep the device awake.
type App struct {
	Name string `json:"name"`
	// Held is the time for which it had a wakelock or a job.
	Held      units.Duration `json:"held_ms"`
	Wakelocks int            `json:"wakelock_count"`
	Jobs      int            `json:"job_count"`
	Alarms    int            `json:"alarm_count"`

	spans []trace.Span
}

func lengthOf(spans []trace.Span) (length units.Duration) {
	for _, span := range spans {
		length += units.Duration(span.Dur())
	}
	return length
}

func (r *Result) sumHolds(s *analysis.Scope, holds []android.Hold, suspends []trace.Span) {
	var holders tally.ByKey[android.Hold, Holder]
	for _, hold := range holds {
		span := hold.Span.Clip(r.span)
		// One from before the trace counts as taken at its start.
		beginsHere := s.Holds(max(hold.Span.Start, s.Trace.Span.Start))
		if span.Dur() == 0 && !beginsHere {
			continue
		}
		holder, isNew := holders.At(android.Hold{Kind: hold.Kind, Name: hold.Name, UID: hold.UID})
		if isNew {
			apps := android.AppsOfUID(s.Trace, hold.UID)
			*holder = Holder{Kind: hold.Kind, Name: hold.Name, App: strings.Join(tally.First(apps, 2), " or "), first: span.Start}
			holder.isOurs = s.App != nil && slices.ContainsFunc(apps, func(app string) bool { return slices.Contains(s.App.Names, app) })
		}
		holder.spans = append(holder.spans, span)
		if beginsHere {
			holder.Count++
		}
		if span.Dur() == 0 {
			holder.instants = append(holder.instants, span.Start)
		}
	}
	const screenOn = 2
	lit := whileTrue(s.Trace, s.Trace.NamedTrack(trace.ScreenStateKind.Type, "ScreenState"), r.span.End, func(state float64) bool { return state == screenOn })
	var apps tally.ByKey[string, App]
	for _, holder := range holders.Rows {
		holder.spans = trace.Without(trace.Union(holder.spans), suspends)
		holder.Held, holder.InDark = lengthOf(holder.spans), lengthOf(trace.Without(holder.spans, lit))
		if holder.App == "" {
			continue
		}
		app, _ := apps.At(holder.App)
		app.Name, app.spans = holder.App, append(app.spans, holder.spans...)
		*map[android.HoldKind]*int{android.Wakelock: &app.Wakelocks, android.Job: &app.Jobs, android.Alarm: &app.Alarms}[holder.Kind] += holder.Count
	}
	for _, app := range apps.Rows {
		app.Held = lengthOf(trace.Union(app.spans))
	}
	r.Apps = tally.GreatestFirst(apps.List(), len(apps.Rows), func(a App) units.Duration { return a.Held })
	r.Holders = slices.SortedStableFunc(slices.Values(holders.List()), func(a, b Holder) int {
		return cmp.Or(cmp.Compare(b.Held, a.Held), cmp.Compare(b.Count, a.Count))
	})
}
