package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
)

func (p *page) contention(c *analysis.Contention) {
	var facts []string
	if c.Monitors.Count > 0 {
		facts = append(facts, lockTotals(c.Monitors, "monitor wait"))
	}
	if c.RuntimeLocks.Count > 0 && (p.full || len(facts) == 0 || c.RuntimeLocks.Total >= analysis.Millisecond) {
		facts = append(facts, lockTotals(c.RuntimeLocks, "ART lock wait"))
	}
	p.heading("Contention", "%s", cmp.Or(strings.Join(facts, "; "), "no thread of the app waited for a lock"))
	p.locks(c.Locks, !p.oneProcess())
	if c.Elsewhere == nil {
		return
	}
	monitors, worst := c.Elsewhere.Monitors, c.Elsewhere.Locks[0]
	summary := fmt.Sprintf("Other processes: %s (%v), %s with a known owner", analysis.Count(monitors.Count, "monitor wait"), monitors.Total, number(monitors.OwnerKnown))
	switch {
	case p.full:
		p.subheading("%s", summary)
		p.locks(c.Elsewhere.Locks, true)
	case monitors.Total >= max(10*analysis.Millisecond, c.Monitors.Total) && len(worst.Owners) > 0:
		p.linef("%s; most for %s, held by %s", summary, lockPlace(worst, false)+" in "+analysis.ProgramName(worst.Process), worst.Owners[0].ThreadLabel())
	}
}

func (p *page) locks(locks []analysis.Lock, withProcess bool) {
	headers := []string{">on main", ">total", ">waits", "lock", "owner"}
	if p.full {
		headers = append(headers, ">longest", ">at", "waiter")
	} else {
		locks = slices.DeleteFunc(slices.Clone(locks), func(l analysis.Lock) bool { return l.Total < analysis.Millisecond })
	}
	if withProcess {
		headers = append(headers, "process")
	}
	table(p, top(p, locks, 3), headers, func(l analysis.Lock) []string {
		cells := []string{l.MainTotal.String(), l.Total.String(), number(l.Count), lockPlace(l, p.full), lockOwners(l, 1)}
		if p.full {
			waiter := l.Waiter.ThreadLabel()
			if l.WaiterMethod != "" {
				waiter += " in " + analysis.Place(l.WaiterMethod, "")
			}
			cells = append(cells[:4], lockOwners(l, 2), l.Max.String(), p.at(l.Ts), waiter)
		}
		if withProcess {
			cells = append(cells, analysis.ProgramName(l.Process))
		}
		return cells
	})
}

func lockTotals(t analysis.LockTotals, noun string) string {
	return withMainThread(analysis.Count(t.Count, noun), t.Total, t.MainCount, t.MainTotal)
}

func withMainThread(all string, total analysis.Duration, mainCount int, mainTotal analysis.Duration) string {
	onMain := "none"
	if mainCount > 0 {
		onMain = fmt.Sprintf("%s (%v)", number(mainCount), mainTotal)
	}
	return fmt.Sprintf("%s (%v), %s on the main thread", all, total, onMain)
}

// lockPlace names a lock by the best that its waits say.
func lockPlace(l analysis.Lock, withSource bool) string {
	if !withSource {
		l.Source, l.WaiterSource = "", ""
	}
	switch {
	case l.Name != "":
		return l.Name
	case l.Method != "":
		return analysis.Place(l.Method, l.Source)
	case l.WaiterMethod != "":
		return "wanted in " + analysis.Place(l.WaiterMethod, l.WaiterSource)
	case l.In != "":
		return "unnamed, in slice " + l.In
	}
	return "unnamed monitor"
}

func lockOwners(l analysis.Lock, few int) string {
	var names []string
	for _, owner := range l.Owners[:min(few, len(l.Owners))] {
		names = append(names, owner.ThreadLabel())
	}
	if len(l.Owners) > few {
		names = append(names, "…")
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}

func (p *page) binder(b *analysis.Binder) {
	if b.Count == 0 && !p.full {
		return
	}
	p.heading("Binder", "%s", withMainThread(analysis.Count(b.Count, "call"), b.Total, b.MainCount, b.MainTotal))
	calls := b.Slowest
	if !p.full && len(calls) > 0 && calls[0].Dur < 4*analysis.Millisecond {
		return
	}
	table(p, top(p, calls, 3), []string{">at", ">call", "server", "from"}, func(c analysis.BinderCall) []string {
		server := cmp.Or(analysis.ProgramName(c.Server.Process), fmt.Sprintf("process %d", c.Server.Pid))
		return []string{p.at(c.Ts), c.Dur.String(), strings.TrimSpace(server + " " + c.Method), p.in(c.Client.Process, c.In)}
	})
	if !p.full || len(calls) == 0 {
		return
	}
	p.subheading("The main thread's calls by method")
	table(p, b.Methods, []string{">total", ">calls", ">longest", "server", "method"}, func(m analysis.BinderMethod) []string {
		return []string{m.Total.Precise(), number(m.Count), m.Max.Precise(), m.Server, m.Method}
	})
	for _, call := range calls {
		if call.Dur >= 4*analysis.Millisecond && len(call.Slices) > 0 {
			p.subheading("The server of the call at %s: %s", p.at(call.Ts), p.in(call.Server.Process, call.Server.ThreadLabel()))
			p.breakdown(call.Breakdown)
		}
	}
}
