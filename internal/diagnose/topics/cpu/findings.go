package cpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/android"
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
	f := analysis.Finding{
		ID: "cpu_saturated", Severity: analysis.Medium, Ts: s.Window.Start, Dur: s.Length(),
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
func findBusyThread(b blame.Blamer, out *analysis.Output, cpu *Result) {
	if len(cpu.Threads) == 0 || cpu.Threads[0].Share < 75 {
		return
	}
	thread := cpu.Threads[0]
	whole := "trace"
	if b.Narrowed {
		whole = "window"
	}
	breakdown := b.Breakdown(blame.On(thread.id, b.Window))
	f := analysis.Finding{
		ID: "busy_thread", Severity: analysis.Low, Ts: b.Window.Start, Dur: b.Length(), Pid: thread.Pid, Tid: thread.Tid,
		Summary: fmt.Sprintf("Thread %s%s ran for %v, %v of the %s.",
			thread.ThreadLabel(), b.Of(thread.ProcessRef()), thread.Time, thread.Share, whole),
		Culprits: breakdown.Culprits(),
	}
	// What a busy UI thread cost the user shows in its frames and stalls.
	if b.RoleOf(thread.id) == android.NoRole {
		f.Cost = analysis.InBackground(thread.Time) - 1 // just after a finding that names its slice
	}
	if f.Culprits[0] != "" {
		f.Causes = slices.DeleteFunc(breakdown.Causes("It"), func(cause string) bool { return strings.HasPrefix(cause, "By state") })
	}
	out.Find(f)
}
