package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// wantsMarkers reports that the config asked for slices from the framework or from an app.
func (j *judge) wantsMarkers() bool {
	return slices.ContainsFunc(j.Setup.AtraceApps, func(app string) bool { return app != "lmkd" }) ||
		slices.ContainsFunc(j.Setup.AtraceCategories, func(category string) bool { return !datasource.IsKernelCategory(category) })
}

func (j *judge) wantsSwitches() bool { return j.asksFor("sched/sched_switch", "sched") }

// ftraceOnlyNamesTasks reports that ftrace is in the config merely to follow processes for other sources.
func (j *judge) ftraceOnlyNamesTasks() bool {
	isOther := func(event string) bool {
		return !slices.Contains([]string{"task_newtask", "task_rename", "sched_process_exit", "sched_process_free"}, path.Base(event))
	}
	s := &j.Setup
	return len(s.FtraceEvents) > 0 && !slices.ContainsFunc(s.FtraceEvents, isOther) && len(s.AtraceCategories)+len(s.AtraceApps) == 0
}

func (j *judge) judgeFtrace() (state verdict.SourceState, cause, remedy string) {
	c := &j.Contents
	events := c.Records[datasource.Ftrace]
	switch {
	case events > c.TaskEvents || events > 0 && (j.Config == nil || j.ftraceOnlyNamesTasks()):
		j.judgeFtraceParts()
		return verdict.Recorded, "", ""
	case j.wasCrowdedOut(datasource.Ftrace):
		return verdict.Missing, "other data took its place in the buffer", "Use a larger --buffer."
	case events == 0 && !j.Loss.FtraceStarted, events == 0 && j.wantsSwitches():
		cause, remedy = j.whyNoFtrace()
		return verdict.Missing, cause, remedy
	case j.wantsSwitches():
		return verdict.Missing, "the kernel wrote no scheduling events", doctorRemedy
	case j.wantsMarkers():
		cause, remedy = j.whyNoMarkers()
		return verdict.Missing, cause, remedy
	case len(j.Loss.UnknownEvents)+len(j.Loss.FailedEvents) > 0:
		return verdict.Silent, "none of its events happened, and the kernel lacks " + list(slices.Concat(j.Loss.UnknownEvents, j.Loss.FailedEvents)), ""
	}
	return verdict.Silent, "none of its events happened", ""
}

// judgeFtraceParts looks for the two large parts of ftrace, either of which can fail alone.
func (j *judge) judgeFtraceParts() {
	if j.wantsSwitches() && j.Contents.Switches == 0 {
		j.add(missing, "no_scheduling", "The trace has no scheduling events, although they were asked for.", doctorRemedy)
	}
	if j.wantsMarkers() && j.Contents.Markers == 0 {
		cause, remedy := j.whyNoMarkers()
		j.add(missing, "no_slices", fmt.Sprintf("The trace has no slices from apps or the framework: %s.", cause), remedy)
	}
	j.judgeAbsentEvents()
}

func (j *judge) whyNoFtrace() (cause, remedy string) {
	const busyRemedy = "Stop the other tracer: `adb shell atrace --async_stop`, or Record trace in the developer options."
	log := strings.ToLower(j.request.DeviceLog)
	switch {
	case j.hitF2FSCrash():
		return "traced_probes crashes on this kernel's f2fs events, whatever the config, as that of Android 12 and 13 does on newer kernels", sideloadRemedy
	case containsAny(log, "in use", "busy"):
		return "another tracer is using ftrace", busyRemedy
	case j.endsEarly():
		return endsEarlyCause, ""
	case containsAny(log, "bad event name", "bad category name", "bad app name"):
		return "the device refused a name in ftrace_config, and with it the whole source", "Remove that name."
	case j.probesWrote() && !logShowsProbesDied(log) && !j.probesLeftNothing():
		return "ftrace could not be set up, most likely because another tracer is using it", busyRemedy
	}
	if sdk := j.Device.SDK; sdk >= 31 && sdk <= 33 {
		return probesCause, "If `adb logcat -s perfetto` says \"" + f2fsCrash + "\", record with --sideload. " + doctorRemedy
	}
	return probesCause, doctorRemedy
}

const (
	// f2fsCrash is traced_probes's last word (Perfetto issues 646, 820 and 1035). init restarts it, so it
	// looks healthy afterwards.
	f2fsCrash      = "Failed to infer ftrace field type"
	sideloadRemedy = "Run `capture fetch tracebox`, and record with --sideload."
)

func (j *judge) hitF2FSCrash() bool { return strings.Contains(j.request.DeviceLog, f2fsCrash) }

// probesLeftNothing reports that two sources that fail for different reasons both wrote nothing, so
// the likelier cause is the process that they share. A crash takes its unwritten data with it.
func (j *judge) probesLeftNothing() bool {
	isEmpty := func(source string) bool {
		return slices.Contains(j.askedSources(), source) && j.Contents.Records[source] == 0
	}
	return !j.Loss.FtraceEnded && isEmpty(datasource.Ftrace) && isEmpty(datasource.SysStats)
}

func logShowsProbesDied(log string) bool {
	for line := range strings.Lines(strings.ToLower(log)) {
		if strings.Contains(line, "traced_probes") && containsAny(line, "disconnect", "crash", "fatal", "died", "killed") {
			return true
		}
	}
	return false
}

func (j *judge) whyNoMarkers() (cause, remedy string) {
	const lastStrictSDK = 32
	switch {
	case j.Loss.AtraceErrors != "":
		return fmt.Sprintf("atrace said %q", firstLine(j.Loss.AtraceErrors)), "Check the categories against those that `capture doctor` lists."
	case j.Device.SDK != 0 && j.Device.SDK <= lastStrictSDK && len(j.Setup.AtraceCategories) > 0:
		return "nothing traced happened, or atrace gave up over a category that the device lacks",
			"Check the categories against those that `capture doctor` lists."
	}
	return "nothing traced happened, or atrace could not be started", "Use the app during the capture. `capture doctor` checks the device."
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// probesDied reports that ftrace stopped well before the session did, with no other explanation.
func (j *judge) probesDied() bool {
	const (
		// Without its closing statistics, a short silence is enough to suspect it.
		shortSilence = trace.Nanos(time.Second)
		// Stopping can take two timeouts of 5 s.
		longSilence = trace.Nanos(12 * time.Second)
	)
	c, loss := &j.Contents, &j.Loss
	if c.Switches == 0 || j.endsEarly() || j.wasCrowdedOut(datasource.Ftrace) {
		return false
	}
	if c.LastFlush != 0 { // a live traced_probes runs when it is flushed, and so records events
		return c.LastFlush-loss.FtraceLast > shortSilence
	}
	silence := c.Disabled - loss.FtraceLast
	return silence > shortSilence && (!loss.FtraceEnded || logShowsProbesDied(j.request.DeviceLog)) || silence > longSilence && !j.isProfile()
}

// noteSetup lists the harmless trouble in setting up the sources.
func (j *judge) noteSetup() {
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
		j.note("%s came too late or on an unknown clock, and had to be left out, as in the Perfetto UI.", units.Count(loss.Unsorted, "event"))
	}
	if n := j.Contents.ForeignPackets; n > 0 {
		j.note("%s from other machines went unread.", units.Count(n, "packet"))
	}
}
