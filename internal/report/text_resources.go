package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/analysis"
)

func (p *page) cpu(c *analysis.CPU) {
	var facts []string
	if c.App != nil {
		facts = append(facts, fmt.Sprintf("the app ran %v", *c.App))
	}
	if c.Busy != nil {
		facts = append(facts, fmt.Sprintf("%s, %v busy", analysis.Count(c.Cores, "core"), *c.Busy))
	}
	var clocks []string
	for _, cluster := range c.Clusters {
		clocks = append(clocks, fmt.Sprintf("%.0f MHz (%s)", cluster.MeanMHz, cores(cluster.Cores)))
	}
	if len(clocks) > 0 {
		facts = append(facts, "mean clock "+strings.Join(clocks, ", "))
	}
	p.heading("CPU", "%s", strings.Join(facts, "; "))
	p.cpuProcesses(c)
	headers := []string{">CPU time", ">of a core", ">runnable", "thread", "process"}
	if p.oneProcess() {
		headers = headers[:4]
	}
	table(p, top(p, c.Threads, 5), headers, func(t analysis.ThreadCPU) []string {
		return []string{t.Time.String(), t.Share.String(), t.Runnable.String(), t.ThreadLabel(), analysis.ProgramName(t.Process)}[:len(headers)]
	})
	if p.full || p.rows > 3 {
		for _, cluster := range c.Clusters {
			p.residency(cores(cluster.Cores), cluster.Frequency)
		}
	}
}

func (p *page) cpuProcesses(c *analysis.CPU) {
	if p.full {
		table(p, c.Processes, []string{">CPU time", ">of a core", "process"}, func(c analysis.ProcessCPU) []string {
			return []string{c.Time.String(), c.Share.String(), c.ProcessLabel()}
		})
		if len(c.Threads) > 0 {
			p.subheading("By thread")
		}
		return
	}
	// Without a process tree, only the few processes that the trace saw starting are known.
	if len(c.Processes) == 0 || len(c.Threads) > 0 && c.Processes[0].Time < c.Threads[0].Time {
		return
	}
	var busiest []string
	for _, process := range c.Processes[:min(3, len(c.Processes))] {
		busiest = append(busiest, fmt.Sprintf("%s %v", cmp.Or(analysis.ProgramName(process.Process), process.ProcessLabel()), process.Time))
	}
	p.linef("Busiest processes: %s", strings.Join(busiest, ", "))
}

func cores(list []int) string {
	if len(list) == 1 {
		return fmt.Sprintf("cpu%d", list[0])
	}
	return fmt.Sprintf("cpu%d-%d", list[0], list[len(list)-1])
}

// residency lists a clock's frequencies, those with the most time first.
func (p *page) residency(name string, f analysis.Frequency) {
	steps := slices.Clone(f.Residency)
	slices.SortStableFunc(steps, func(a, b analysis.Residency) int { return cmp.Compare(b.Time, a.Time) })
	var texts []string
	for _, step := range top(p, steps, 4) {
		if step.MHz == 0 {
			texts = append(texts, fmt.Sprintf("%v off", step.Share))
		} else {
			texts = append(texts, fmt.Sprintf("%v at %.0f MHz", step.Share, step.MHz))
		}
	}
	p.linef("%s: %s", name, strings.Join(texts, ", "))
}

func peak(level *analysis.Level) string {
	if level == nil {
		return "-"
	}
	return level.Peak.String()
}

func (p *page) memory(m *analysis.Memory) {
	var facts []string
	single := len(m.Processes) == 1 && p.oneProcess() && !p.full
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
		facts = append(facts, analysis.Count(m.KillCount, "low-memory kill"))
	}
	p.heading("Memory", "%s", strings.Join(facts, "; "))
	if !single {
		table(p, top(p, m.Processes, 3), []string{">peak RSS", ">anon", ">file", ">swap", ">Java heap", "process"}, func(m analysis.ProcessMemory) []string {
			return []string{peak(m.RSS), peak(m.Anon), peak(m.File), peak(m.Swap), peak(m.JavaHeap), m.ProcessLabel()}
		})
	}
	for _, dump := range top(p, m.HeapDumps, 2) {
		state := "open the trace in the Perfetto UI to explore it"
		if !dump.Whole {
			state = "its end is missing; record for longer, with a bigger --buffer"
		}
		p.linef("Java heap dump of %s at %s (%v): %s.", dump.ProcessLabel(), p.at(dump.Ts), dump.Size, state)
	}
	if p.full && len(m.Kills) > 0 {
		p.subheading("Low-memory kills")
		table(p, m.Kills, []string{">at", "process", ">oom_score_adj", "reason"}, func(k analysis.Kill) []string {
			score := "-"
			if k.OOMScore != nil {
				score = strconv.Itoa(*k.OOMScore)
			}
			return []string{p.at(k.Ts), k.ProcessLabel(), score, k.Reason}
		})
	}
}

func peaks(m analysis.ProcessMemory) []string {
	var texts []string
	for _, level := range []*analysis.Level{m.RSS, m.Anon, m.Swap, m.JavaHeap} {
		if level != nil && level.Peak > 0 {
			texts = append(texts, fmt.Sprintf("%s %v", level.Series.Name, level.Peak))
		}
	}
	return texts
}

func (p *page) gpu(g *analysis.GPU) {
	var facts []string
	if g.Frequency != nil {
		facts = append(facts, fmt.Sprintf("mean clock %.0f MHz", g.Frequency.MeanMHz))
		if lowest := g.Frequency.Residency[0]; lowest.MHz == 0 {
			facts[0] += fmt.Sprintf(" while on, off for %v of the time", lowest.Share)
		}
	}
	if g.Memory != nil {
		facts = append(facts, fmt.Sprintf("peak memory %v", g.Memory.Peak))
	}
	if len(g.Processes) > 0 && p.report.App != nil {
		facts = append(facts, fmt.Sprintf("the app's peak %v", g.Processes[0].Memory.Peak))
	}
	if len(g.Counters) > 0 {
		facts = append(facts, analysis.Count(len(g.Counters), "counter"))
	}
	p.heading("GPU", "%s", strings.Join(facts, "; "))
	if g.Frequency != nil && p.full {
		p.residency("Clock", *g.Frequency)
	}
	if p.full || len(facts) == 0 {
		table(p, top(p, g.Processes, 3), []string{">peak memory", "process"}, func(g analysis.ProcessGPU) []string {
			return []string{g.Memory.Peak.String(), g.ProcessLabel()}
		})
	}
	table(p, top(p, g.Counters, 5), []string{">mean", ">max", "unit", "counter"}, func(c analysis.GPUCounter) []string {
		return []string{decimal(c.Mean), decimal(c.Max), c.Unit, c.Name}
	})
}

// decimal gives a measurement with a decimal place only where that tells something.
func decimal(value float64) string {
	if math.Abs(value) >= 100 {
		return humanize.Commaf(math.Round(value))
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

func (p *page) power(power *analysis.Power) {
	var facts []string
	if power.Total != nil {
		facts = append(facts, fmt.Sprintf("%s mW on %s (%s mJ), for the whole device",
			decimal(power.Total.MeanMW), analysis.Count(len(power.Rails), "rail"), decimal(power.Total.EnergyMJ)))
	}
	if power.Battery != nil {
		facts = append(facts, "battery "+batteryFacts(power.Battery))
	}
	if power.Hottest != nil {
		facts = append(facts, fmt.Sprintf("at most %.0f °C (%s)", power.Hottest.Celsius, power.Hottest.Zone))
	}
	p.heading("Power", "%s", strings.Join(facts, "; "))
	table(p, top(p, power.Rails, 5), []string{">mean mW", ">mJ", ">share", "rail"}, func(r analysis.Rail) []string {
		return []string{decimal(r.MeanMW), decimal(r.EnergyMJ), r.Share.String(), r.Name}
	})
}

func batteryFacts(b *analysis.Battery) string {
	var facts []string
	switch {
	case b.FirstLevel == nil:
	case *b.FirstLevel == *b.LastLevel:
		facts = append(facts, fmt.Sprintf("at %.0f%%", float64(*b.FirstLevel)))
	default:
		facts = append(facts, fmt.Sprintf("from %.0f%% to %.0f%%", float64(*b.FirstLevel), float64(*b.LastLevel)))
	}
	if b.MeanMA != nil {
		facts = append(facts, fmt.Sprintf("mean current %s mA", decimal(*b.MeanMA)))
	}
	switch {
	case b.UsedMAh == nil:
	case *b.UsedMAh < 0:
		facts = append(facts, fmt.Sprintf("charged by %s mAh", decimal(-*b.UsedMAh)))
	case *b.UsedMAh > 0 || len(facts) == 0:
		facts = append(facts, fmt.Sprintf("used %s mAh", decimal(*b.UsedMAh)))
	}
	return strings.Join(facts, ", ")
}
