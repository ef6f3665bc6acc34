// Package topics lists the parts of a report.
package topics

import (
	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/topics/artruntime"
	"github.com/capture/capture/internal/topics/battery"
	"github.com/capture/capture/internal/topics/binder"
	"github.com/capture/capture/internal/topics/contention"
	"github.com/capture/capture/internal/topics/cpu"
	"github.com/capture/capture/internal/topics/frames"
	"github.com/capture/capture/internal/topics/gc"
	"github.com/capture/capture/internal/topics/gpu"
	"github.com/capture/capture/internal/topics/heat"
	"github.com/capture/capture/internal/topics/input"
	"github.com/capture/capture/internal/topics/javaheap"
	"github.com/capture/capture/internal/topics/lifecycle"
	"github.com/capture/capture/internal/topics/longslices"
	"github.com/capture/capture/internal/topics/memory"
	"github.com/capture/capture/internal/topics/power"
	"github.com/capture/capture/internal/topics/repeats"
	"github.com/capture/capture/internal/topics/sections"
	"github.com/capture/capture/internal/topics/sqlmetrics"
	"github.com/capture/capture/internal/topics/stacks"
	"github.com/capture/capture/internal/topics/startup"
)

// All lists every topic, in the order of a report.
func All() analysis.Topics {
	return analysis.Topics{
		sections.Topic(),
		sqlmetrics.Topic(),
		lifecycle.Topic(),
		startup.Topic(),
		frames.Topic(),
		input.Topic(),
		contention.Topic(),
		longslices.Topic(),
		repeats.Topic(),
		binder.Topic(),
		cpu.Topic(),
		gc.Topic(),
		artruntime.Topic(),
		stacks.Topic(),
		javaheap.Topic(),
		memory.Topic(),
		gpu.Topic(),
		heat.Topic(),
		battery.Topic(),
		power.Topic(),
	}
}
