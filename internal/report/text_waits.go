package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/analysis"
)

func (p *page) contention(c *analysis.Contention) {
	var facts []string
	if c.Monitors.Count > 0 {
		facts = append(facts, lockTotals(c.Monitors, "monitor wait"))
	}
	if c.RuntimeLocks.Count > 0 {
		facts = append(facts, lockTotals(c.RuntimeLocks, "ART lock wait"))
	}
	p.heading("Contention", "%s", cmp.Or(strings.Join(facts, "; "), "no thread waited for a lock"))
	if !p.full {
		var locks []analysis.Lock
		for _, lock := range c.Locks {
			if lock.Total >= analysis.Millisecond {
				locks = append(locks, lock)
			}
		}
		table(p, top(p, locks, 3), []string{">on main", ">total", ">waits", "owner", "lock"}, func(l analysis.Lock) []string {
			return []string{l.MainTotal.String(), l.Total.String(), number(l.Count), lockOwners(l, 1), p.in(l.Process, lockPlace(l))}
		})
		return
	}
	headers := []string{">on main", ">total", ">waits", ">longest", ">at", "lock", "owners", "waiter"}
	table(p, c.Locks, headers, func(l analysis.Lock) []string {
		waiter := l.Waiter.ThreadLabel()
		if l.WaiterMethod != "" {
			waiter += " in " + analysis.Place(l.WaiterMethod, l.WaiterSource)
		}
		return []string{
			l.MainTotal.Precise(), l.Total.Precise(), number(l.Count), l.Max.Precise(), p.at(l.Ts),
			p.in(l.Process, lockPlace(l)), lockOwners(l, 2), waiter,
		}
	})
}

func lockTotals(t analysis.LockTotals, noun string) string {
	onMain := "none on the main thread"
	if t.MainCount > 0 {
		onMain = fmt.Sprintf("%v on the main thread", t.MainTotal)
	}
	return fmt.Sprintf("%s, %v, %s", analysis.Count(t.Count, noun), t.Total, onMain)
}

func lockPlace(l analysis.Lock) string {
	switch {
	case l.Name != "":
		return l.Name
	case l.Method != "":
		return analysis.Place(l.Method, l.Source)
	case l.WaiterMethod != "":
		return "monitor, wanted in " + analysis.Place(l.WaiterMethod, l.WaiterSource)
	}
	return "monitor, place not recorded"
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
	p.heading("Binder", "%s, %s from the main thread (%v)", analysis.Count(b.Count, "call"), number(b.MainCount), b.MainTotal)
	calls := b.Slowest
	if !p.full && len(calls) > 0 && calls[0].Dur < 4*analysis.Millisecond {
		return
	}
	table(p, top(p, calls, 3), []string{">at", ">call", "server", "from"}, func(c analysis.BinderCall) []string {
		server := cmp.Or(c.Server.Process, fmt.Sprintf("process %d", c.Server.Pid))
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
