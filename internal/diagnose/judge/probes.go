package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// f2fsCrash is traced_probes's last word (Perfetto issues 646, 820 and 1035). init restarts it, so it
// looks healthy afterwards.
const f2fsCrash = "Failed to infer ftrace field type"

// probes tells what became of traced_probes, which runs ftrace and the polled sources.
type probes struct{ recording }

// wrote reports that traced_probes was alive, since some source that it runs left a mark.
func (p probes) wrote() bool {
	for source := range p.Contents.Records {
		if datasource.Lookup(source).Producer == datasource.Probes {
			return true
		}
	}
	return p.Loss.FtraceStarted
}

// died reports that ftrace stopped well before the session did, with no other explanation.
func (p probes) died() bool {
	const (
		// Without its closing statistics, a short silence is enough to suspect it.
		shortSilence = trace.Nanos(time.Second)
		// Stopping can take two timeouts of 5 s.
		longSilence = trace.Nanos(12 * time.Second)
	)
	c, loss := &p.Contents, &p.Loss
	if c.Switches == 0 || p.endsEarly() || p.wasCrowdedOut(datasource.Ftrace) {
		return false
	}
	if c.LastFlush != 0 { // a live traced_probes runs when it is flushed, and so records events
		return c.LastFlush-loss.FtraceLast > shortSilence
	}
	silence := c.Disabled - loss.FtraceLast
	showsDeath := !loss.FtraceEnded || logShowsProbesDied(p.request.DeviceLog)
	return silence > shortSilence && showsDeath || silence > longSilence && !p.isProfile()
}

// leftNothing reports that two sources that fail for different reasons both wrote nothing, so
// the likelier cause is the process that they share. A crash takes its unwritten data with it.
func (p probes) leftNothing() bool {
	isEmpty := func(source string) bool {
		return slices.Contains(p.askedSources(), source) && p.Contents.Records[source] == 0
	}
	return !p.Loss.FtraceEnded && isEmpty(datasource.Ftrace) && isEmpty(datasource.SysStats)
}

func (p probes) hitF2FSCrash() bool { return strings.Contains(p.request.DeviceLog, f2fsCrash) }

func logShowsProbesDied(log string) bool {
	for line := range strings.Lines(strings.ToLower(log)) {
		tellsOfDeath := containsAny(line, "disconnect", "crash", "fatal", "died", "killed")
		if tellsOfDeath && strings.Contains(line, "traced_probes") {
			return true
		}
	}
	return false
}

func (p probes) whyNoFtrace() (cause, remedy string) {
	const busyRemedy = "Stop the other tracer: `adb shell atrace --async_stop`, " +
		"or Record trace in the developer options."
	log := strings.ToLower(p.request.DeviceLog)
	switch {
	case p.hitF2FSCrash():
		return "traced_probes crashes on this kernel's f2fs events, whatever the config, " +
			"as that of Android 12 and 13 does on newer kernels", sideloadRemedy
	case containsAny(log, "in use", "busy"):
		return "another tracer is using ftrace", busyRemedy
	case p.endsEarly():
		return endsEarlyCause, ""
	case containsAny(log, "bad event name", "bad category name", "bad app name"):
		return "the device refused a name in ftrace_config, and with it the whole source", "Remove that name."
	case p.wrote() && !logShowsProbesDied(log) && !p.leftNothing():
		return "ftrace could not be set up, most likely because another tracer is using it", busyRemedy
	}
	if sdk := p.Device.SDK; sdk >= 31 && sdk <= 33 {
		return probesCause,
			"If `adb logcat -s perfetto` says \"" + f2fsCrash + "\", record with --sideload. " + doctorRemedy
	}
	return probesCause, doctorRemedy
}
