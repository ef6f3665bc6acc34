package binder

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (b *Result) Describe(p *analysis.Page) {
	if b.Count == 0 && !p.Full {
		return
	}
	p.Heading("Binder", "%s", breakdown.WithMainThread(units.Count(b.Count, "call"), b.Total, b.MainCount, b.MainTotal))
	calls := b.Slowest
	if !p.Full && len(calls) > 0 && calls[0].Dur < 4*units.Millisecond {
		return
	}
	p.Add(doc.NewTable(doc.Top(p.Writer, calls, 3), []string{">at", ">call", "server", "from"}, func(c Call) []string {
		server := cmp.Or(android.ProgramName(c.Server.Process), fmt.Sprintf("process %d", c.Server.Pid))
		return []string{p.At(c.Ts), c.Dur.String(), strings.TrimSpace(server + " " + c.Method), p.In(c.Client.Process, c.In)}
	}))
	if !p.Full || len(calls) == 0 {
		return
	}
	p.Illustrate(doc.Ranking("The main thread's time in calls", b.Methods, func(m Method) (string, doc.Segment) {
		return strings.TrimSpace(m.Server + " " + m.Method), doc.Segment{Dur: m.Total}
	})...)
	p.Subheading("The main thread's calls by method")
	p.Add(doc.NewTable(b.Methods, []string{">total", ">calls", ">longest", "server", "method"}, func(m Method) []string {
		return []string{m.Total.Precise(), units.Number(m.Count), m.Max.Precise(), m.Server, m.Method}
	}))
	for _, call := range calls {
		if call.Dur >= 4*units.Millisecond && len(call.Slices) > 0 {
			p.Subheading("The server of the call at %s: %s", p.At(call.Ts), p.In(call.Server.Process, call.Server.ThreadLabel()))
			call.Describe(p.Writer)
		}
	}
}
