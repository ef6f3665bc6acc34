package cpu

import (
	"cmp"
	"fmt"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// findSaturation reports a device without spare cores.
func findSaturation(s *analysis.Scope, out *analysis.Output, cpu *Result, span units.Duration) {
	if *cpu.Busy < 80 {
		return
	}
	var queued units.Duration
	for id := range s.Trace.Threads {
		queued += s.TimeIn(trace.ThreadID(id), trace.State.IsRunnable)
	}
	if queued < span/10 {
		return
	}
	f := finding.Finding{
		ID: "cpu_saturated", Severity: finding.Low, Ts: s.Window.Start, Dur: s.Length(),
		Summary: fmt.Sprintf("The device kept %s %v busy, so threads had to queue.",
			units.Count(cpu.Cores, "core"), *cpu.Busy),
	}
	var users []string
	for _, process := range tally.First(cpu.Processes, 3) {
		users = append(users, fmt.Sprintf("%s (%v)", cmp.Or(process.Process, process.ProcessLabel()), process.Time))
	}
	if len(users) > 0 {
		f.Causes = []string{"The biggest users were " + prose.JoinAnd(users) + "."}
	}
	out.Find(f)
}

// findBusyThread reports a thread that hardly ever rests.
func findBusyThread(s *analysis.Scope, out *analysis.Output, cpu *Result) {
	if len(cpu.Threads) == 0 || cpu.Threads[0].Share < 75 {
		return
	}
	thread := cpu.Threads[0]
	whole := "trace"
	if s.Narrowed {
		whole = "window"
	}
	out.Explain(&finding.Episode{
		Kind: finding.BackgroundWork, Finding: finding.Finding{ID: "busy_thread"}, Process: s.Trace.Threads[thread.id].Process,
		Legs: []path.Leg{path.On(thread.id, s.Window)}, IsCPUTime: true,
		Title: func() string {
			return fmt.Sprintf("Thread %s%s ran for %v, %v of the %s", thread.ThreadLabel(), s.Of(thread.ProcessRef()), thread.Time, thread.Share, whole)
		},
	})
}
