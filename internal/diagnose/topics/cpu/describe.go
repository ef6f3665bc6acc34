package cpu

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (c *Result) Describe(p *analysis.Page) {
	var facts []string
	if c.App != nil {
		facts = append(facts, fmt.Sprintf("the app ran %v", *c.App))
	}
	if c.Busy != nil {
		facts = append(facts, fmt.Sprintf("%s, %v busy", c.coresUsed(), *c.Busy))
	}
	var clocks []string
	for _, cluster := range c.Clusters {
		clocks = append(clocks, fmt.Sprintf("%.0f MHz (%s)", cluster.MeanMHz, cores(cluster.Cores)))
	}
	if len(clocks) > 0 {
		facts = append(facts, "mean clock "+strings.Join(clocks, ", "))
	}
	p.Heading("CPU", "%s", strings.Join(facts, "; "))
	if c.App != nil {
		p.Tile("CPU time", c.App.String(), "of the app's threads")
	} else if c.Busy != nil {
		p.Tile("CPU busy", c.Busy.String(), c.coresUsed())
	}
	drawThreads(p, c.Threads)
	describeProcesses(p, c)
	headers := []string{">CPU time", ">of a core", ">runnable", "thread", "process"}
	if p.OneProcess() {
		headers = headers[:4]
	}
	p.Add(doc.NewTable(doc.Top(p.Writer, c.Threads, 5), headers, func(t Thread) []string {
		return []string{t.Time.String(), t.Share.String(), units.Optional(t.Runnable), t.ThreadLabel(), android.ProgramName(t.Process)}[:len(headers)]
	}))
	if p.Full || p.Rows > 3 {
		for _, cluster := range c.Clusters {
			cluster.Describe(p.Writer, cores(cluster.Cores))
		}
	}
}

// coresUsed does not pass off the cores that ran something as all that the device has.
func (c *Result) coresUsed() string {
	switch {
	case c.DeviceCores == c.Cores:
		return units.Count(c.Cores, "core")
	case c.DeviceCores > c.Cores:
		return fmt.Sprintf("%d of %d cores used", c.Cores, c.DeviceCores)
	}
	return units.Count(c.Cores, "core") + " used"
}

func describeProcesses(p *analysis.Page, c *Result) {
	if p.Full {
		p.Add(doc.NewTable(c.Processes, []string{">CPU time", ">of a core", "process"}, func(c Process) []string {
			return []string{c.Time.String(), c.Share.String(), c.ProcessLabel()}
		}))
		if len(c.Threads) > 0 {
			p.Subheading("By thread")
		}
		return
	}
	// Without a process tree, only the few processes that the trace saw starting are known.
	if len(c.Processes) == 0 || len(c.Threads) > 0 && c.Processes[0].Time < c.Threads[0].Time {
		return
	}
	var busiest []string
	for _, process := range tally.First(c.Processes, 3) {
		busiest = append(busiest, fmt.Sprintf("%s %v", cmp.Or(android.ProgramName(process.Process), process.ProcessLabel()), process.Time))
	}
	p.Sentence("Busiest processes: %s", strings.Join(busiest, ", "))
}

func cores(list []int) string {
	if len(list) == 1 {
		return fmt.Sprintf("cpu%d", list[0])
	}
	return fmt.Sprintf("cpu%d-%d", list[0], list[len(list)-1])
}

func drawThreads(p *analysis.Page, threads []Thread) {
	const most = 12
	figure := doc.Figure{
		Title:  "CPU time by thread",
		Legend: []doc.Key{{Colour: "running", Name: "running"}, {Colour: "runnable", Name: "waiting for a CPU"}},
	}
	for _, thread := range tally.First(threads, most) {
		label := thread.ThreadLabel()
		if !p.OneProcess() {
			label += prose.After(", ", thread.Process)
		}
		bar := doc.Bar{Label: label, Value: thread.Time.String(), Segments: []doc.Segment{{Colour: "running", Name: "running", Dur: thread.Time}}}
		if thread.Runnable == nil {
			figure.Legend = figure.Legend[:1]
		} else {
			bar.Segments = append(bar.Segments, doc.Segment{Colour: "runnable", Name: "runnable", Dur: *thread.Runnable})
		}
		figure.Bars = append(figure.Bars, bar)
	}
	if len(figure.Bars) > 0 {
		p.Illustrate(figure)
	}
}
