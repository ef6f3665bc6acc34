package recorder

// A GPU's data sources register only after the set-up that Android's compatibility tests do: a system
// property, then a producer of its own for the counters, and a new process of the app for the render stages.

import (
	"context"
	"slices"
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

// gpuSources brings up a GPU's data sources, and takes them down.
type gpuSources struct {
	link   *link.Link
	record *record
	progress
}

// start brings up the GPU sources that the config wants and the device lacks, and returns
// traced's state after that.
func (g gpuSources) start(ctx context.Context, cfg *config.Config, facts *probe.Facts) (probe.Service, error) {
	lacks := func(name string) bool {
		isSwitchedOn := g.record.Properties[gpuSwitchProperty] == "1"
		isWanted := datasource.Contains(cfg.DataSources(), name)
		return isSwitchedOn && isWanted && !datasource.Contains(facts.Service().Sources(), name)
	}
	var awaited []string
	if lacks(datasource.GPUCounters) {
		output, err := g.link.Run(ctx, startProducerScript)
		if err != nil {
			return probe.Service{}, err
		}
		if output.ExitCode == 0 {
			awaited = append(awaited, datasource.GPUCounters)
		}
	}
	if lacks(datasource.RenderStages) && g.restartApp(ctx) {
		awaited = append(awaited, datasource.RenderStages)
	}
	for began := time.Now(); ; {
		service, err := probe.AskService(ctx, g.link)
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
func (g gpuSources) restartApp(ctx context.Context) bool {
	if len(g.record.Apps) == 0 {
		return false
	}
	name, isPackage := probe.PackageOf(g.record.Apps[0])
	if !isPackage {
		return false
	}
	if err := (&launch.Launcher{Shell: g.link, Package: name}).Restart(ctx); err != nil {
		g.warnf("%v", err)
		return false
	}
	g.warnf("%s was restarted, since the GPU driver can be profiled only "+
		"in a process that starts after it is told to", name)
	return true
}

func (g gpuSources) stopProducer(ctx context.Context, holders []record) error {
	usesGPU := func(r record) bool { return r.Properties[gpuSwitchProperty] != "" }
	if !usesGPU(*g.record) || slices.ContainsFunc(holders, usesGPU) {
		return nil
	}
	_, err := g.link.Run(ctx, stopProducerScript)
	return err
}
