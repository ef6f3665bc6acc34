package simulator

import "slices"

// A GPU's data sources are absent until they are set up as Android's compatibility tests do.
const (
	gpuSupportProperty = "graphics.gpu.profiler.support"
	gpuSwitchProperty  = "debug.graphics.gpu.profiler.perfetto"
	gpuProducer        = "gpu_counter_producer"
)

// runGPUProducer offers the driver's counters for as long as it runs.
func runGPUProducer(c *invocation) {
	if c.arg(0) != "-f" {
		c.failf("the simulator has only -f")
		return
	}
	<-c.process.ctx.Done()
}

// profilesGPU reports whether the driver would let a new process profile it. The caller holds mu.
func (ph *phone) profilesGPU() bool {
	return ph.properties[gpuSupportProperty] == "true" && ph.properties[gpuSwitchProperty] == "1"
}

// runsGPUProducer reports whether gpu.counters is registered. The caller holds mu.
func (ph *phone) runsGPUProducer() bool {
	for _, p := range ph.processes {
		if p.args[0] == gpuProducer {
			return ph.profilesGPU()
		}
	}
	return false
}

// hasGPUProfiledApp reports whether gpu.renderstages is registered. The caller holds mu.
func (ph *phone) hasGPUProfiledApp() bool {
	return slices.ContainsFunc(ph.apps, func(a *app) bool { return a.pid() != 0 && a.profilesGPU })
}
