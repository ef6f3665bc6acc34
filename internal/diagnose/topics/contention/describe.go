package contention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (c *Result) Describe(p *analysis.Page) {
	if c.Monitors.MainTotal >= units.Millisecond {
		p.Tile("Main thread on locks", c.Monitors.MainTotal.String(), units.Count(c.Monitors.MainCount, "wait"))
	}
	var facts []string
	if c.Monitors.Count > 0 {
		facts = append(facts, lockTotals(c.Monitors, "monitor wait"))
	}
	if c.RuntimeLocks.Count > 0 && (p.Full || len(facts) == 0 || c.RuntimeLocks.Total >= units.Millisecond) {
		facts = append(facts, lockTotals(c.RuntimeLocks, "ART lock wait"))
	}
	p.Heading("Contention", "%s", cmp.Or(strings.Join(facts, "; "), "no thread of the app waited for a lock"))
	describeLocks(p, c.Locks, !p.OneProcess())
	if c.Elsewhere != nil && p.Full {
		monitors := c.Elsewhere.Monitors
		p.Subheading("Other processes: %s (%v), %s with a known owner",
			units.Count(monitors.Count, "monitor wait"), monitors.Total, units.Number(monitors.OwnerKnown))
		describeLocks(p, c.Elsewhere.Locks, true)
	}
}

func describeLocks(p *analysis.Page, locks []Lock, withProcess bool) {
	headers := []string{">main waited", ">all waited", ">waits", "lock", "owner"}
	if p.App == nil { // a daemon's main thread is not counted
		headers[0] = ">UI waited"
	}
	if p.Full {
		headers = append(headers, ">longest", ">at", "its waiter")
	} else {
		locks = slices.DeleteFunc(slices.Clone(locks), func(l Lock) bool { return l.Total < units.Millisecond })
	}
	if withProcess {
		headers = append(headers, "process")
	}
	p.Add(doc.NewTable(doc.Top(p.Writer, locks, 3), headers, func(l Lock) []string {
		cells := []string{l.MainTotal.String(), l.Total.String(), units.Number(l.Count), lockPlace(l, p.Full), lockOwners(l, 1)}
		if p.Full {
			waiter := l.Waiter.ThreadLabel()
			if l.WaiterMethod != "" {
				waiter += " in " + android.Place(l.WaiterMethod, "")
			}
			cells = append(cells[:4], lockOwners(l, 2), l.Max.String(), p.At(l.Ts), waiter)
		}
		if withProcess {
			cells = append(cells, android.ProgramName(l.Process))
		}
		return cells
	}))
}

func lockTotals(t LockTotals, noun string) string {
	return breakdown.WithMainThread(units.Count(t.Count, noun), t.Total, t.MainCount, t.MainTotal)
}

// lockPlace names a lock by the best that its waits say.
func lockPlace(l Lock, withSource bool) string {
	if !withSource {
		l.Source, l.WaiterSource = "", ""
	}
	switch {
	case l.Name != "":
		return l.Name
	case l.Method != "":
		return android.Place(l.Method, l.Source)
	case l.WaiterMethod != "":
		return "wanted in " + android.Place(l.WaiterMethod, l.WaiterSource)
	case l.In != "":
		return "unnamed, in slice " + l.In
	}
	return "unnamed monitor"
}

func lockOwners(l Lock, few int) string {
	var names []string
	for _, owner := range tally.First(l.Owners, few) {
		names = append(names, owner.ThreadLabel())
	}
	if len(l.Owners) > few {
		names = append(names, "…")
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}
