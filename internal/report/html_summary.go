package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/verdict"
)

// masthead is the top of the page. It has the trace's file name but not its folder, since the
// page is for passing on.
type masthead struct {
	Title     string
	Facts     []string
	Simulated bool
}

func newMasthead(r *analysis.Report) masthead {
	info := r.Trace
	file := pageText(filepath.Base(cmp.Or(info.Path, "Trace")))
	m := masthead{Title: file, Simulated: info.Simulated}
	if r.App != nil {
		m.Title, m.Facts = pageText(strings.Join(r.App.Names, ", ")), []string{file}
	}
	if info.Dur > 0 {
		m.Facts = append(m.Facts, fmt.Sprintf("%.1f s", info.Dur.Seconds()))
	}
	if info.SDK != 0 {
		m.Facts = append(m.Facts, fmt.Sprintf("API %d", info.SDK))
	}
	if strings.Contains(info.Fingerprint, "/") { // some emulators record an error message instead
		m.Facts = append(m.Facts, pageText(info.Fingerprint))
	}
	if r.App != nil && r.App.Debuggable {
		m.Facts = append(m.Facts, "debuggable build")
	}
	return m
}

// banner is the verdict on the trace.
type banner struct {
	Status    verdict.Status
	Problems  []verdict.Problem
	Caveats   []string
	DeviceLog []string
}

func newBanner(v verdict.Verdict) banner {
	b := banner{Status: v.Status}
	for _, problem := range v.Problems {
		b.Problems = append(b.Problems, verdict.Problem{Message: pageText(problem.Message), Remedy: pageText(problem.Remedy)})
	}
	for _, caveat := range v.Caveats {
		b.Caveats = append(b.Caveats, pageText(caveat))
	}
	for _, line := range v.DeviceLog {
		b.DeviceLog = append(b.DeviceLog, pageText(line))
	}
	return b
}

// findingCard is a finding with its place on the trace's time axis, in percent.
type findingCard struct {
	Number      int
	Severity    analysis.Severity
	Topic       analysis.Topic
	Summary     string
	Causes      []string
	Left, Width float64
	Link        string
}

func findingCards(r *analysis.Report, links []string, limit int) []findingCard {
	var cards []findingCard
	for i, finding := range r.Findings[:min(limit, len(r.Findings))] {
		card := findingCard{Number: i + 1, Severity: finding.Severity, Topic: finding.Topic, Summary: pageText(finding.Summary)}
		card.Left = position(r.Trace, finding.Ts)
		card.Width = hundredths(position(r.Trace, finding.Ts+int64(finding.Dur)) - card.Left)
		for _, cause := range finding.Causes {
			card.Causes = append(card.Causes, pageText(cause))
		}
		if i < len(links) {
			card.Link = links[i]
		}
		cards = append(cards, card)
	}
	return cards
}

// tile is a headline figure, which links to its topic.
type tile struct {
	Topic                analysis.Topic
	Label, Value, Detail string
}

func tiles(r *analysis.Report) []tile {
	var all []tile
	add := func(topic analysis.Topic, label string, value fmt.Stringer, detail string) {
		all = append(all, tile{topic, label, value.String(), pageText(detail)})
	}
	if r.Startup != nil && len(r.Startup.Launches) > 0 {
		launch := r.Startup.Launches[0]
		detail := launch.Type
		if launch.Unfinished {
			detail = "or more: it is unfinished"
		}
		add(analysis.TopicStartup, "Startup", launch.Dur, detail)
	}
	if f := r.Frames; f != nil {
		add(analysis.TopicFrames, "Janky frames", f.JankShare, fmt.Sprintf("%s of %s", number(f.Janky), number(f.Count)))
		add(analysis.TopicFrames, "Frame time, p99", f.P99, "p50 "+f.P50.String())
	}
	if c := r.Contention; c != nil && c.Monitors.MainTotal >= analysis.Millisecond {
		add(analysis.TopicContention, "Main thread on locks", c.Monitors.MainTotal, analysis.Count(c.Monitors.MainCount, "wait"))
	}
	if count := int(r.Metrics["gc.count"]); count > 0 {
		add(analysis.TopicGC, "Time in GC", analysis.Duration(r.Metrics["gc.time_ms"]*float64(analysis.Millisecond)), analysis.Count(count, "collection"))
	}
	if c := r.CPU; c != nil && c.App != nil {
		add(analysis.TopicCPU, "CPU time", *c.App, "of the app's threads")
	} else if c != nil && c.Busy != nil {
		add(analysis.TopicCPU, "CPU busy", *c.Busy, "of "+analysis.Count(c.Cores, "core"))
	}
	if m := r.Memory; m != nil && r.App != nil {
		if at := slices.IndexFunc(m.Processes, func(p analysis.ProcessMemory) bool { return p.RSS != nil }); at >= 0 {
			add(analysis.TopicMemory, "Peak RSS", m.Processes[at].RSS.Peak, "at "+r.Trace.At(m.Processes[at].RSS.PeakTs))
		}
	}
	if s := r.Stacks; s != nil && s.Native != nil {
		add(analysis.TopicStacks, "Native, not freed", s.Native.Retained, "of "+s.Native.Allocated.String()+" allocated")
	}
	if p := r.Power; p != nil && p.Total != nil {
		all = append(all, tile{analysis.TopicPower, "Mean power", decimal(p.Total.MeanMW) + " mW", "of the whole device"})
	}
	const oneRow = 6
	return all[:min(oneRow, len(all))]
}
