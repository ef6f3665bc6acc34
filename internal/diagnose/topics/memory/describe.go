package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (m *Result) Describe(p *analysis.Page) {
	if len(m.Processes)+m.KillCount == 0 && m.DeviceAvailable == nil {
		return
	}
	var facts []string
	single := len(m.Processes) == 1 && p.OneProcess() && !p.Full
	if single {
		facts = append(facts, "peak "+strings.Join(peaks(m.Processes[0]), ", "))
	}
	if m.DeviceAvailable != nil {
		fact := fmt.Sprintf("the device had at least %v", m.DeviceAvailable.Min)
		if m.DeviceTotal != nil {
			fact += fmt.Sprintf(" of %v", *m.DeviceTotal)
		}
		facts = append(facts, fact+" available")
	}
	if m.KillCount > 0 {
		facts = append(facts, units.Count(m.KillCount, "low-memory kill"))
	}
	p.Heading("Memory", "%s", strings.Join(facts, "; "))
	if i := slices.IndexFunc(m.Processes, func(m Process) bool { return m.RSS != nil }); i >= 0 && p.App != nil {
		rss := m.Processes[i].RSS
		p.Tile("Peak RSS", rss.Peak.String(), "at "+p.At(rss.PeakTs))
	}
	p.Illustrate(m.charts(p.Axis())...)
	if !single {
		headers := []string{">peak RSS", ">anon", ">file", ">swap", ">Java heap", "process"}
		p.Add(doc.NewTable(doc.Top(p.Writer, m.Processes, 3), headers, func(m Process) []string {
			return []string{peak(m.RSS), peak(m.Anon), peak(m.File), peak(m.Swap), peak(m.JavaHeap), m.ProcessLabel()}
		}))
	}
	if p.Full && len(m.Kills) > 0 {
		p.Subheading("Low-memory kills")
		p.Add(doc.NewTable(m.Kills, []string{">at", "process", ">oom_score_adj", "reason", "growing before"}, func(k Kill) []string {
			score := "-"
			if k.OOMScore != nil {
				score = strconv.Itoa(*k.OOMScore)
			}
			return []string{p.At(k.Ts), k.ProcessLabel(), score, k.Reason, k.growth()}
		}))
	}
}

func peak(level *series.Level) string {
	if level == nil {
		return "-"
	}
	return level.Peak.String()
}

func peaks(m Process) []string {
	var texts []string
	for _, level := range []*series.Level{m.RSS, m.Anon, m.Swap, m.JavaHeap} {
		if level != nil && level.Peak > 0 {
			texts = append(texts, fmt.Sprintf("%s %v", level.Series.Name, level.Peak))
		}
	}
	return texts
}
