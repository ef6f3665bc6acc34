package judge

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// ftraceJudge looks in ftrace for each part that was asked for.
type ftraceJudge struct {
	recording
	*findings
}

func (j ftraceJudge) judgeFtrace() (state verdict.SourceState, cause, remedy string) {
	c := &j.Contents
	events := c.Records[datasource.Ftrace]
	tasksSuffice := j.Config == nil || j.ftraceOnlyNamesTasks()
	lacked := slices.Concat(j.Loss.UnknownEvents, j.Loss.FailedEvents)
	switch {
	case events > c.TaskEvents, events > 0 && tasksSuffice:
		j.judgeFtraceParts()
		return verdict.Recorded, "", ""
	case j.wasCrowdedOut(datasource.Ftrace):
		return verdict.Missing, crowdedOutCause, bufferRemedy
	case events == 0 && !j.Loss.FtraceStarted, events == 0 && j.wantsSwitches():
		cause, remedy = j.probes().whyNoFtrace()
		return verdict.Missing, cause, remedy
	case j.wantsSwitches():
		return verdict.Missing, "the kernel wrote no scheduling events", doctorRemedy
	case j.wantsMarkers():
		cause, remedy = j.whyNoMarkers()
		return verdict.Missing, cause, remedy
	case len(lacked) > 0:
		return verdict.Silent, "none of its events happened, and the kernel lacks " + list(lacked), ""
	}
	return verdict.Silent, "none of its events happened", ""
}

// judgeFtraceParts looks for the two large parts of ftrace, either of which can fail alone.
func (j ftraceJudge) judgeFtraceParts() {
	if j.wantsSwitches() && j.Contents.Switches == 0 {
		j.add(missing, problem.NoScheduling, "The trace has no scheduling events, although they were asked for.",
			doctorRemedy)
	}
	if j.wantsMarkers() && j.Contents.Markers == 0 {
		cause, remedy := j.whyNoMarkers()
		j.add(missing, problem.NoSlices, "The trace has no slices from apps or the framework: "+cause+".", remedy)
	}
	j.judgeAbsentEvents()
}

// judgeAbsentEvents looks for events that were asked for and are not there, although other events
// show that they happened. Before Android 13 a trace does not say that it was denied one.
func (j ftraceJudge) judgeAbsentEvents() {
	const surely = 20 // occasions, so that the edges of a short trace prove nothing
	c := &j.Contents
	lacks := func(kinds trace.EventKinds) bool { return c.Events&kinds == 0 }
	wantsWakings := j.asksFor("sched/sched_waking", "sched")
	switch {
	case c.Sleeps < surely || !lacks(trace.Wakings):
	case lacks(trace.Wakeups) && (wantsWakings || j.asksFor("sched/sched_wakeup", "sched")):
		j.add(missing, problem.EventsAbsent, "Threads woke, but the trace has none of the wake-up events "+
			"that were asked for, so waiting for a CPU looks like sleep.",
			"Add -e sched/sched_wakeup, which is the only one that Android 11 and older allow.")
	case wantsWakings:
		j.caveat("The device gave sched_wakeup but not sched_waking, so the trace does not show who woke a thread.")
	}
	wantsBinder := j.asksFor("binder/binder_transaction", "binder_driver")
	if wantsBinder && c.BinderRuns >= surely && lacks(trace.BinderTransactions) {
		j.add(missing, problem.EventsAbsent,
			"Binder threads ran, but the trace has none of the binder events that were asked for.",
			"The kernel may lack them, or the device deny them. "+
				"`capture doctor --categories` should list binder_driver.")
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
func (j ftraceJudge) judgeWakeupSources() {
	isSilent := j.Setup.HasEvent("power/wakeup_source_activate") && j.Contents.Events&trace.WakeupSources == 0
	if isSilent && j.Device.IsUserBuild() {
		j.caveat("The trace cannot show the kernel's wakelocks: the wakeup_source events need a userdebug build.")
	}
}

func (j ftraceJudge) whyNoMarkers() (cause, remedy string) {
	const lastStrictSDK = 32
	switch {
	case j.Loss.AtraceErrors != "":
		return fmt.Sprintf("atrace said %q", firstLine(j.Loss.AtraceErrors)), categoriesRemedy
	case j.Device.SDK != 0 && j.Device.SDK <= lastStrictSDK && len(j.Setup.AtraceCategories) > 0:
		return "nothing traced happened, or atrace gave up over a category that the device lacks", categoriesRemedy
	}
	return "nothing traced happened, or atrace could not be started",
		"Use the app during the capture. `capture doctor` checks the device."
}

// noteSetup lists the harmless trouble in setting up the sources.
func (j ftraceJudge) noteSetup() {
	loss := &j.Loss
	if n := len(loss.UnknownEvents); n > 0 {
		j.note("This kernel lacks %s: %s.", units.Count(n, "ftrace event"), list(loss.UnknownEvents))
	}
	if n := len(loss.FailedEvents); n > 0 {
		j.note("%s could not be turned on: %s.", units.Count(n, "ftrace event"), list(loss.FailedEvents))
	}
	if loss.AtraceErrors != "" && (j.Contents.Markers > 0 || !j.wantsMarkers()) {
		j.note("atrace said %q.", firstLine(loss.AtraceErrors))
	}
	if loss.LogsFailed > 0 {
		j.note("The device could not decode %s.", units.Count(loss.LogsFailed, "log line"))
	}
	if loss.Unsorted > 0 { // the file is whole, and only a full load finds this
		j.note("%s came too late or on an unknown clock, and had to be left out, as in the Perfetto UI.",
			units.Count(loss.Unsorted, "event"))
	}
	if n := j.Contents.ForeignPackets; n > 0 {
		j.note("%s from other machines went unread.", units.Count(n, "packet"))
	}
}
