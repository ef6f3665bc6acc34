package recorder

// A GPU's data sources register only after the set-up that Android's compatibility tests do: a system
// property, then a producer of its own for the counters, and a new process of the app for the render stages.

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

const (
	gpuSupportProperty = "graphics.gpu.profiler.support"
	gpuSwitchProperty  = "debug.graphics.gpu.profiler.perfetto"
	// gpuProducerFile has the producer that a capture started. The last capture that needs it ends it.
	gpuProducerFile = statePrefix + "gpu-producer"
	gpuWait         = 3 * time.Second
)

// startProducerScript fails if the device has no producer, which came with Android 14.
const startProducerScript = `command -v gpu_counter_producer >/dev/null && { alive ` + gpuProducerFile + ` || {
gpu_counter_producer -f </dev/null >/dev/null 2>&1 & store $! ` + gpuProducerFile + `; }; }`

// stopProducerScript also deletes the producer's own pid file, since its next run would signal that pid.
const stopProducerScript = `if [ -e ` + gpuProducerFile + ` ]; then alive ` + gpuProducerFile + ` && kill $pid
rm -f ` + gpuProducerFile + ` /data/local/tmp/gpu_counter_producer.pid; fi`

// wantedProperties returns the user's properties, and the GPU's switch if the config needs it.
func (s *Session) wantedProperties(cfg *config.Config, facts *probe.Facts) map[string]string {
	wanted, sources := map[string]string{}, cfg.DataSources()
	wantsGPU := datasource.Contains(sources, datasource.GPUCounters) || datasource.Contains(sources, datasource.RenderStages)
	if wantsGPU && !s.record.Sideloaded && facts.Properties[gpuSupportProperty] == "true" {
		wanted[gpuSwitchProperty] = "1"
	}
	maps.Copy(wanted, s.options.Properties)
	return wanted
}

// startGPUSources brings up the GPU sources that the config wants and the device lacks, and returns
// traced's state after that.
func (s *Session) startGPUSources(ctx context.Context, cfg *config.Config, facts *probe.Facts) (probe.Service, error) {
	lacks := func(name string) bool {
		return s.record.Properties[gpuSwitchProperty] == "1" && datasource.Contains(cfg.DataSources(), name) && !datasource.Contains(facts.Service().Sources(), name)
	}
	var awaited []string
	if lacks(datasource.GPUCounters) {
		output, err := s.link.Run(ctx, startProducerScript)
		if err != nil {
			return probe.Service{}, err
		}
		if output.ExitCode == 0 {
			awaited = append(awaited, datasource.GPUCounters)
		}
	}
	if lacks(datasource.RenderStages) && s.restartApp(ctx) {
		awaited = append(awaited, datasource.RenderStages)
	}
	for began := time.Now(); ; {
		service, err := probe.AskService(ctx, s.link)
		isMissing := func(name string) bool { return !datasource.Contains(service.Sources(), name) }
		if err != nil || !slices.ContainsFunc(awaited, isMissing) || time.Since(began) > gpuWait {
			return service, err
		}
		if err := link.Sleep(ctx, 100*time.Millisecond); err != nil {
			return service, err
		}
	}
}

// restartApp gives the first app a new process, whose driver sees the switch. It reports whether it did.
func (s *Session) restartApp(ctx context.Context) bool {
	if len(s.record.Apps) == 0 {
		return false
	}
	name, isPackage := probe.PackageOf(s.record.Apps[0])
	if !isPackage {
		return false
	}
	if err := (&launch.Launcher{Shell: s.link, Package: name}).Restart(ctx); err != nil {
		s.warnf("%v", err)
		return false
	}
	s.warnf("%s was restarted, since the GPU driver can be profiled only in a process that starts after it is told to", name)
	return true
}

func (s *Session) stopGPUProducer(ctx context.Context, holders []record) error {
	usesGPU := func(r record) bool { return r.Properties[gpuSwitchProperty] != "" }
	if !usesGPU(s.record) || slices.ContainsFunc(holders, usesGPU) {
		return nil
	}
	_, err := s.link.Run(ctx, stopProducerScript)
	return err
}

// explainGPU says what to do about each GPU source that the device does not offer.
func (s *Session) explainGPU(omissions []config.Omission, facts *probe.Facts) []config.Omission {
	if s.record.Sideloaded || facts.ServiceState == nil {
		return omissions
	}
	for i, left := range omissions {
		isAbsent := left.Kind == config.KindSource && strings.HasPrefix(left.Name, "gpu.") && !datasource.Contains(facts.Service().Sources(), left.Name)
		switch reason := &omissions[i].Reason; {
		case !isAbsent:
		case s.record.Properties[gpuSwitchProperty] != "1":
			*reason = "the GPU driver cannot be profiled (" + gpuSupportProperty + " is not true)"
		case left.Name == datasource.GPUCounters:
			*reason = "no producer offers the counters; before Android 14, start the driver's by taking one trace with Android GPU Inspector"
		case len(s.record.Apps) == 0:
			*reason = "it registers from inside an app; name one with --app"
		default:
			*reason = "the app did not offer it; use a debuggable build that draws with Vulkan or OpenGL ES"
		}
	}
	return omissions
}
