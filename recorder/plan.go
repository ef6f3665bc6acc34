package recorder

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/until"
)

const (
	// android9Duration stands in for "until stopped" where a capture cannot be stopped.
	android9Duration = 10 * time.Second
	minFreeBytes     = 4 << 20
	// A cap below this is worth a warning, since an ordinary capture could reach it.
	lowFileCap = 256 << 20
)

// planner fills in the record with what will be recorded. It never changes the device.
type planner struct {
	record  *record
	options Options
	progress
}

// describeDevice notes what the device is, and refuses one that cannot record.
func (p planner) describeDevice(facts *probe.Facts) error {
	r := p.record
	r.Model, r.APILevel, r.Fingerprint = facts.Model(), facts.APILevel(), facts.Fingerprint()
	r.Emulator, r.DebugBuild, r.UID = facts.Emulator(), facts.DebugBuild(), facts.UID
	r.MaxDurationMS = p.options.MaxDuration.Milliseconds()
	if r.APILevel < 28 && !r.Sideloaded {
		return fmt.Errorf("%w: API level %d has no Perfetto; run `capture fetch tracebox`, then add --sideload",
			ErrUnsupported, r.APILevel)
	}
	return p.planSpace(facts.FreeBytes)
}

// checkAwaited refuses a wait that the device could not end.
func (p planner) checkAwaited() error {
	r := p.record
	awaitsTrigger := slices.ContainsFunc(r.Awaited, func(c until.Condition) bool { return c.Kind == until.Trigger })
	switch {
	case awaitsTrigger && (r.Sideloaded || r.APILevel < 29):
		return fmt.Errorf("%w: a trigger reaches only the Perfetto of Android 10 or later, and no sideloaded one; try --until log=PATTERN", ErrUnsupported)
	case len(r.Awaited) > 0 && r.onAndroid9():
		return fmt.Errorf("%w: Android 9 cannot stop a capture at an event; run `capture fetch tracebox`, then add --sideload", ErrUnsupported)
	case len(r.Awaited) > 0 && r.APILevel < 26:
		return fmt.Errorf("%w: --until needs Android 8 or later; use --ring, and stop it by hand", ErrUnsupported)
	}
	return nil
}

// planSpace caps the trace at half the free space, so that the device stays usable.
func (p planner) planSpace(free int64) error {
	switch {
	case free < 0:
		return nil
	case free < minFreeBytes:
		return fmt.Errorf("%w: %s is free; delete some files, "+
			"and see `capture status` for traces that were never collected", ErrNoSpace, units.Bytes(free))
	}
	p.record.MaxFileBytes = free / 2
	if p.record.MaxFileBytes < lowFileCap {
		p.warnf("the device has only %s free, so the trace is capped at %s",
			units.Bytes(free), units.Bytes(free/2))
	}
	return nil
}

// wantedProperties returns the user's properties, and the GPU's switch if the config needs it.
func (p planner) wantedProperties(cfg *config.Config, facts *probe.Facts) map[string]string {
	wanted, sources := map[string]string{}, cfg.DataSources()
	wantsGPU := datasource.Contains(sources, datasource.GPUCounters) ||
		datasource.Contains(sources, datasource.RenderStages)
	if wantsGPU && !p.record.Sideloaded && facts.Properties[gpuSupportProperty] == "true" {
		wanted[gpuSwitchProperty] = "1"
	}
	maps.Copy(wanted, p.options.Properties)
	return wanted
}

// fit settles what will be recorded, without changing the device.
func (p planner) fit(cfg *config.Config, facts *probe.Facts) (*config.Config, error) {
	r := p.record
	limits := config.Session{
		Name: r.detachKey(), MaxDuration: p.options.MaxDuration, MaxFileBytes: r.MaxFileBytes,
		IntoFile: r.APILevel >= 29 && !r.Sideloaded, HeapDumpDelay: p.options.HeapDumpDelay,
	}
	if r.onAndroid9() && cfg.Duration() == 0 {
		limits.Duration = android9Duration
		p.warnf("Android 9 cannot stop a capture, so this one lasts %v; set another --time, or use --sideload",
			android9Duration)
	}
	abilities := config.Device{
		APILevel: r.APILevel, DebugBuild: r.DebugBuild, Sideloaded: r.Sideloaded, AtraceCategories: facts.Categories,
	}
	if !r.Sideloaded {
		abilities.ServiceState = facts.ServiceState
	}
	fitted, omissions, err := cfg.Fit(abilities, limits)
	r.adopt(fitted, p.explainGPU(omissions, facts), p.progress)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	for _, warning := range fitted.Warnings() {
		p.warnf("%s", warning)
	}
	r.DurationMS = fitted.Duration().Milliseconds()
	r.tiedToADB = r.whyNotDetached()
	r.isDetached = r.tiedToADB == ""
	if offered := facts.Service().Sources(); len(offered) > 0 && !r.Sideloaded {
		isOffered := func(source string) bool { return slices.Contains(offered, source) }
		r.Unoffered = slices.DeleteFunc(slices.Clone(r.Sources), isOffered)
	}
	p.warnOfDoubts(facts)
	return fitted, nil
}

// explainGPU says what to do about each GPU source that the device does not offer.
func (p planner) explainGPU(omissions []config.Omission, facts *probe.Facts) []config.Omission {
	if p.record.Sideloaded || facts.ServiceState == nil {
		return omissions
	}
	for i, left := range omissions {
		isOfGPU := left.Kind == config.KindSource && strings.HasPrefix(left.Name, "gpu.")
		isAbsent := isOfGPU && !datasource.Contains(facts.Service().Sources(), left.Name)
		switch reason := &omissions[i].Reason; {
		case !isAbsent:
		case p.record.Properties[gpuSwitchProperty] != "1":
			*reason = "the GPU driver cannot be profiled (" + gpuSupportProperty + " is not true)"
		case left.Name == datasource.GPUCounters:
			*reason = "no producer offers the counters; " +
				"before Android 14, start the driver's by taking one trace with Android GPU Inspector"
		case len(p.record.Apps) == 0:
			*reason = "it registers from inside an app; name one with --app"
		default:
			*reason = "the app did not offer it; use a debuggable build that draws with Vulkan or OpenGL ES"
		}
	}
	return omissions
}

func (p planner) warnOfDoubts(facts *probe.Facts) {
	r := p.record
	for _, app := range r.Apps {
		if err := facts.CheckInstalled(app); err != nil {
			p.warnf("%v", err)
		}
	}
	if slices.Contains(r.Sources, datasource.Perf) && !r.Sideloaded && !facts.CanSampleStacks() {
		p.warnf("this kernel does not announce support for CPU sampling (sys.init.perf_lsm_hooks), " +
			"so there may be no call stacks")
	}
}
