package judge

import (
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// asksFor reports whether the config turns an ftrace event on, itself or by an atrace category.
func (j *judge) asksFor(event, category string) bool {
	return slices.Contains(j.Setup.AtraceCategories, category) || j.Setup.HasEvent(event)
}

// judgeAbsentEvents looks for events that were asked for and are not there, although other events
// show that they happened. Before Android 13 a trace does not say that it was denied one.
func (j *judge) judgeAbsentEvents() {
	const surely = 20 // occasions, so that the edges of a short trace prove nothing
	c := &j.Contents
	lacks := func(kinds trace.EventKinds) bool { return c.Events&kinds == 0 }
	wantsWakings := j.asksFor("sched/sched_waking", "sched")
	switch {
	case c.Sleeps < surely || !lacks(trace.Wakings):
	case lacks(trace.Wakeups) && (wantsWakings || j.asksFor("sched/sched_wakeup", "sched")):
		j.add(missing, "events_absent", "Threads woke, but the trace has none of the wake-up events that were asked for, so waiting for a CPU looks like sleep.",
			"Add -e sched/sched_wakeup, which is the only one that Android 11 and older allow.")
	case wantsWakings:
		j.caveat("The device gave sched_wakeup but not sched_waking, so the trace does not show who woke a thread.")
	}
	if c.BinderRuns >= surely && lacks(trace.BinderTransactions) && j.asksFor("binder/binder_transaction", "binder_driver") {
		j.add(missing, "events_absent", "Binder threads ran, but the trace has none of the binder events that were asked for.",
			"The kernel may lack them, or the device deny them. `capture doctor --categories` should list binder_driver.")
	}
	// Only Android's kernels have the first, and an emulator has no driver for the second.
	if c.Blocks >= surely && lacks(trace.BlockedReasons) && j.asksFor("sched/sched_blocked_reason", "sched") {
		j.caveat("The device gave no sched_blocked_reason, so the trace does not show why a thread was blocked.")
	}
	if c.Sleeps >= surely && lacks(trace.IdleStates) && j.asksFor("power/cpu_idle", "idle") {
		j.caveat("The device gave no cpu_idle, so the trace does not show the CPUs' idle states.")
	}
}

// judgeWakeupSources says when the silence of the kernel's wakelocks proves nothing.
func (j *judge) judgeWakeupSources() {
	isSilent := j.Setup.HasEvent("power/wakeup_source_activate") && j.Contents.Events&trace.WakeupSources == 0
	if isSilent && j.Device.IsUserBuild() {
		j.caveat("The trace cannot show the kernel's wakelocks: the wakeup_source events need a userdebug build.")
	}
}
