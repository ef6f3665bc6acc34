package trace

import (
	"strings"

	"github.com/capture/capture/internal/pb"
)

const bytesPerKB = 1024

func (b *builder) processStats(ts Nanos, stats []byte) {
	const oomScoreField = 10
	sizes := [...]string{
		2: "mem.virt", 3: "mem.rss", 4: "mem.rss.anon", 5: "mem.rss.file", 6: "mem.rss.shmem", 7: "mem.swap",
		8: "mem.locked", 9: "mem.rss.watermark", 16: "mem.smaps.rss", 17: "mem.smaps.pss",
		18: "mem.smaps.pss.anon", 19: "mem.smaps.pss.file", 20: "mem.smaps.pss.shmem", 23: "mem.smaps.swap.pss",
	}
	var m message
	for entry := range each(stats, 1) {
		m.reset(entry)
		add := func(kind trackKind, name string, value float64) {
			b.addCounter(ts, b.track(kind, int32(b.process(m.int32(1))), b.intern(name)), value)
		}
		for number, name := range sizes {
			if name != "" && m.has(uint(number)) {
				add(memoryKind, name, float64(m.int(uint(number))*bytesPerKB))
			}
		}
		if m.has(oomScoreField) {
			add(oomScoreKind, "oom_score_adj", float64(m.int(oomScoreField)))
		}
		if m.has(21) {
			add(runtimeKind, "runtime.user_ns", float64(m.uint(21)))
		}
		if m.has(22) {
			add(runtimeKind, "runtime.kernel_ns", float64(m.uint(22)))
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

func (b *builder) sysStats(ts Nanos, stats []byte) {
	add := func(kind trackKind, owner int32, name string, value uint64) {
		if name != "" {
			b.addCounter(ts, b.track(kind, owner, b.intern(name)), float64(value))
		}
	}
	var m message
	for entry := range each(stats, 1) {
		m.reset(entry)
		add(meminfoKind, 0, meminfoName(m.uint(1)), m.uint(2)*bytesPerKB)
	}
	for entry := range each(stats, 2) {
		m.reset(entry)
		add(vmstatKind, 0, vmstatName(m.int32(1)), m.uint(2))
	}
	for entry := range each(stats, 3) {
		m.reset(entry)
		for i, name := range []string{
			"cpu.times.user_ns", "cpu.times.user_nice_ns", "cpu.times.system_mode_ns", "cpu.times.idle_ns",
			"cpu.times.io_wait_ns", "cpu.times.irq_ns", "cpu.times.softirq_ns", "cpu.times.steal_ns",
		} {
			if number := uint(i + 2); m.has(number) {
				add(cpuTimesKind, m.int32(1), name, m.uint(number))
			}
		}
	}
	for cpu, khz := range appendInts(nil, stats, 11) {
		add(cpuFrequencyKind, int32(cpu), "cpufreq", khz)
	}
	for gpu, mhz := range appendInts(nil, stats, 17) {
		add(polledGPUFrequencyKind, int32(gpu), "gpufreq", mhz)
	}
	for entry := range each(stats, 14) {
		m.reset(entry)
		add(pressureKind, 0, nameAt(m.uint(1), "psi.cpu.some", "psi.cpu.full", "psi.io.some", "psi.io.full", "psi.mem.some", "psi.mem.full"), m.uint(2))
	}
	for entry := range each(stats, 15) {
		m.reset(entry)
		add(thermalZoneKind, 0, m.text(3), m.uint(2))
	}
	if m.reset(stats); m.has(4) {
		add(forksKind, 0, "num_forks", m.uint(4))
	}
}
