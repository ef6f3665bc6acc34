// Package datasource is the one table of what capture knows about Perfetto's data sources.
package datasource

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/suggest"
)

// The names of the sources that capture reads, as in a config.
const (
	Ftrace        = "linux.ftrace"
	ProcessStats  = "linux.process_stats"
	SysStats      = "linux.sys_stats"
	SystemInfo    = "linux.system_info"
	Perf          = "linux.perf"
	Power         = "android.power"
	Log           = "android.log"
	Packages      = "android.packages_list"
	PolledState   = "android.polled_state"
	Heapprofd     = "android.heapprofd"
	HeapDump      = "android.java_hprof"
	GPUMemory     = "android.gpu.memory"
	FrameTimeline = "android.surfaceflinger.frametimeline"
	GraphicsFrame = "android.surfaceflinger.frame"
	GPUCounters   = "gpu.counters"
	RenderStages  = "gpu.renderstages"
	TrackEvent    = "track_event"
	Statsd        = "android.statsd"
)

// Output says what a source writes, and so what its silence means.
type Output int

// The kinds of output.
const (
	Unread   Output = iota // capture does not know its packets
	Steady                 // it always writes something
	Sporadic               // it writes only when something happens
	Metadata               // it only describes the rest
)

// Producer is the kind of process that runs a source.
type Producer int

// The kinds of producer.
const (
	UnknownProducer Producer = iota
	Probes                   // traced_probes, of which a sideloaded tracebox has its own
	Profiler                 // traced_perf or heapprofd, which init starts once a session wants them
	System                   // another process that talks only to the system's traced
)

// Source is what is known about a data source. The zero value is one that capture has never heard of.
type Source struct {
	Name     string
	Producer Producer
	// Since is the first API level that has it, or 0 if every level does or that is not known.
	Since  int
	Output Output
	// Silence is why a Sporadic source may have written nothing.
	Silence string
}

var sources = []Source{
	{Ftrace, Probes, 0, Steady, ""},
	{ProcessStats, Probes, 0, Metadata, ""},
	{SysStats, Probes, 29, Steady, ""},
	{SystemInfo, Probes, 30, Metadata, ""},
	{Power, Probes, 29, Steady, ""},
	{Log, Probes, 29, Sporadic, "nothing was logged"},
	{Packages, Probes, 29, Metadata, ""},
	{PolledState, Probes, 0, Metadata, ""},
	{Statsd, Probes, 34, Sporadic, "none of its atoms was reported"},
	{Perf, Profiler, 30, Steady, ""},
	{Heapprofd, Profiler, 29, Steady, ""},
	{HeapDump, Profiler, 30, Steady, ""},
	{GPUMemory, System, 31, Sporadic, "the GPU driver reports no memory"},
	{FrameTimeline, System, 31, Sporadic, "no frame was drawn"},
	{GraphicsFrame, System, 30, Sporadic, "no frame was drawn"},
	{GPUCounters, System, 30, Steady, ""},
	{RenderStages, System, 30, Sporadic, "no app that allows GPU profiling drew anything"},
	{TrackEvent, System, 30, Sporadic, "no app wrote events with the Perfetto SDK"},
	{Name: "android.network_packets", Since: 34},
	{Name: "android.surfaceflinger.layers", Producer: System},
	{Name: "android.surfaceflinger.transactions", Producer: System},
	{Name: "android.system_property"},
	{Name: "android.game_interventions"},
	{Name: "android.kernel_wakelocks"},
	{Name: "android.input.inputevent"},
	{Name: "linux.inode_file_map"},
}

// Lookup returns a source's facts, also by a GPU vendor's name for it, such as "gpu.counters.adreno".
// Name is then the plain one.
func Lookup(name string) Source {
	for _, source := range sources {
		if name == source.Name || strings.HasPrefix(source.Name, "gpu.") && strings.HasPrefix(name, source.Name+".") {
			return source
		}
	}
	return Source{Name: name}
}

// Contains reports whether a list has a source, under its plain name or a vendor's.
func Contains(names []string, source string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Lookup(name).Name == source })
}

// IsProfiler reports whether a Profiler runs the source.
func IsProfiler(name string) bool { return Lookup(name).Producer == Profiler }

// Meant returns the source that an unknown name is a slip for, if any.
func Meant(name string) (string, bool) {
	var names []string
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return suggest.Misspelt(name, names)
}
