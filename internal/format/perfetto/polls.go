package perfetto

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/trace"
)

const bytesPerKB = 1024

var (
	runtimeKind            = trace.CounterKind("proc_stat_runtime", trace.ProcessScope, "")
	rollupKind             = trace.CounterKind("smaps", trace.ProcessScope, "")
	cpuTimesKind           = trace.CounterKind("cpustat", trace.CPUScope, "")
	polledGPUFrequencyKind = trace.CounterKind(trace.GPUFrequencyTrack, trace.GPUScope, "MHz")
	meminfoKind            = trace.CounterKind(trace.MeminfoTrack, trace.GlobalScope, "bytes")
	thermalZoneKind        = trace.CounterKind("thermal_temperature_sys", trace.GlobalScope, "C")
	vmstatKind             = globalCounter("vmstat")
	forksKind              = globalCounter("num_forks")
	pressureKind           = globalCounter("psi")
)

func applyProcessStats(b *importer, ts trace.Nanos, stats []byte) {
	// These are by their fields' numbers in ProcessStats.Process.
	sizes := [...]string{
		2: "mem.virt", 3: "mem.rss", 4: "mem.rss.anon", 5: "mem.rss.file", 6: "mem.rss.shmem", 7: "mem.swap",
		8: "mem.locked", 9: "mem.rss.watermark", 16: "mem.smaps.rss", 17: "mem.smaps.pss",
		18: "mem.smaps.pss.anon", 19: "mem.smaps.pss.file", 20: "mem.smaps.pss.shmem", 23: "mem.smaps.swap.pss", 24: "mem.dmabuf_rss",
	}
	var m message
	for entry := range each(stats, processStatsProcesses) {
		m.reset(entry)
		add := func(kind *trace.TrackKind, name string, value float64) {
			b.Counters.AddTo(ts, kind, int32(b.Tasks.Process(m.int32(polledPID))), b.Intern(name), value)
		}
		for number, name := range sizes {
			if name != "" && m.has(uint(number)) {
				kind := trace.MemoryKind
				if !b.Options.Corrected && strings.HasPrefix(name, "mem.smaps.") { // a report takes them as memory of any other kind
					kind = rollupKind
				}
				add(kind, name, float64(m.int(uint(number))*bytesPerKB))
			}
		}
		if m.has(polledOOMScore) {
			add(trace.OOMScoreKind, "oom_score_adj", float64(m.int(polledOOMScore)))
		}
		if m.has(polledUserTime) {
			add(runtimeKind, "runtime.user_ns", float64(m.uint(polledUserTime)))
		}
		if m.has(polledKernelTime) {
			add(runtimeKind, "runtime.kernel_ns", float64(m.uint(polledKernelTime)))
		}
	}
}

// nameAt returns the name with a number, counting from 1, or "".
func nameAt(number uint64, names ...string) string {
	if number == 0 || number > uint64(len(names)) {
		return ""
	}
	return names[number-1]
}

func meminfoName(key uint64) string {
	return nameAt(key, "MemTotal", "MemFree", "MemAvailable", "Buffers", "Cached", "SwapCached", "Active", "Inactive",
		"Active(anon)", "Inactive(anon)", "Active(file)", "Inactive(file)", "Unevictable", "Mlocked", "SwapTotal",
		"SwapFree", "Dirty", "Writeback", "AnonPages", "Mapped", "Shmem", "Slab", "SReclaimable", "SUnreclaim",
		"KernelStack", "PageTables", "CommitLimit", "Committed_AS", "VmallocTotal", "VmallocUsed", "VmallocChunk",
		"CmaTotal", "CmaFree", "Gpu", "Zram", "Misc", "ION_heap", "ION_heap_pool")
}

func vmstatName(key int32) string {
	if key == 0 {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(pb.VmstatCounters_name[key], "VMSTAT_"))
}

func applySysStats(b *importer, ts trace.Nanos, stats []byte) {
	add := func(kind *trace.TrackKind, owner int32, name string, value uint64) {
		if name != "" {
			b.Counters.AddTo(ts, kind, owner, b.Intern(name), float64(value))
		} else {
			b.Unread("unknown counters of "+kind.Type, trace.OtherCounters)
		}
	}
	var m message
	for entry := range each(stats, sysMeminfo) {
		m.reset(entry)
		add(meminfoKind, 0, meminfoName(m.uint(pairKey)), m.uint(pairValue)*bytesPerKB)
	}
	for entry := range each(stats, sysVmstat) {
		m.reset(entry)
		add(vmstatKind, 0, vmstatName(m.int32(pairKey)), m.uint(pairValue))
	}
	for entry := range each(stats, sysCPUTimes) {
		m.reset(entry)
		for i, name := range []string{
			"cpu.times.user_ns", "cpu.times.user_nice_ns", "cpu.times.system_mode_ns", "cpu.times.idle_ns",
			"cpu.times.io_wait_ns", "cpu.times.irq_ns", "cpu.times.softirq_ns", "cpu.times.steal_ns",
		} {
			if number := uint(cpuTimesFirst + i); m.has(number) {
				add(cpuTimesKind, m.int32(cpuTimesCPU), name, m.uint(number))
			}
		}
	}
	for cpu, khz := range appendInts(nil, stats, sysCPUFrequency) {
		add(trace.CPUFrequencyKind, int32(cpu), "cpufreq", khz)
	}
	for gpu, mhz := range appendInts(nil, stats, sysGPUFrequency) {
		add(polledGPUFrequencyKind, int32(gpu), "gpufreq", mhz)
	}
	for entry := range each(stats, sysPressure) {
		m.reset(entry)
		name := nameAt(m.uint(pairKey), "psi.cpu.some", "psi.cpu.full", "psi.io.some", "psi.io.full", "psi.mem.some", "psi.mem.full")
		add(pressureKind, 0, name, m.uint(pairValue))
	}
	for entry := range each(stats, sysThermalZones) {
		m.reset(entry)
		add(thermalZoneKind, 0, m.text(zoneType), m.uint(zoneTemperature))
	}
	m.reset(stats)
	if m.has(sysForks) {
		add(forksKind, 0, "num_forks", m.uint(sysForks))
	}
	if !b.Options.Corrected {
		addDeviceClocks(b, ts, stats)
	}
}

var idleTimeKind = trace.CounterKind("cpu_idle_state", trace.CPUScope, "us")

// addDeviceClocks adds the rates of buses and the like, and the CPUs' times in their idle states.
func addDeviceClocks(b *importer, ts trace.Nanos, stats []byte) {
	const deviceFrequencies, idleTimes, idleCPU, idleStates = 10, 16, 1, 2
	for entry := range each(stats, deviceFrequencies) {
		m := parse(entry)
		b.Counters.AddTo(ts, clockFrequencyKind, 0, b.Intern(m.text(pairKey)+" Frequency"), float64(m.uint(pairValue)))
	}
	for entry := range each(stats, idleTimes) {
		cpu := parse(entry)
		for state := range each(entry, idleStates) {
			m := parse(state)
			name := fmt.Sprintf("cpuidle%d.%s", cpu.uint(idleCPU), m.bytes(pairKey))
			b.Counters.AddTo(ts, idleTimeKind, cpu.int32(idleCPU), b.Intern(name), float64(m.uint(pairValue)))
		}
	}
}

// frequencyOf reads the rate of a CPU or a GPU from a source other than ftrace.
func frequencyOf(kind *trace.TrackKind, name string) applyFunc {
	return func(b *importer, ts trace.Nanos, payload []byte) {
		const core, khz = 1, 2
		m := parse(payload)
		b.Counters.AddTo(ts, kind, m.int32(core), b.Intern(name), float64(m.uint(khz)))
	}
}
