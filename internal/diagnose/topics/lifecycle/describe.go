package lifecycle

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (l *Result) Describe(p *analysis.Page) {
	// A launch says for itself that a process started.
	if len(l.Events) == 1 && l.Events[0].Kind == Started && l.launched && !p.Full {
		return
	}
	describe := func(e Event) string {
		if e.Kind == ANR {
			return "had an ANR"
		}
		return string(e.Kind)
	}
	if !p.Full {
		var events []string
		for _, e := range tally.First(l.Events, 4) {
			events = append(events, p.In(e.Process, fmt.Sprintf("pid %d %s at %s", e.Pid, describe(e), p.At(e.Ts))))
		}
		if more := len(l.Events) - len(events); more > 0 {
			events = append(events, fmt.Sprintf("%d more", more))
		}
		p.Heading("Lifecycle", "%s", strings.Join(events, "; "))
		return
	}
	p.Heading("Lifecycle", "")
	p.Add(doc.NewTable(l.Events, []string{">at", "process", "event", ""}, func(e Event) []string {
		return []string{p.At(e.Ts), e.ProcessLabel(), describe(e), e.Detail}
	}))
}
