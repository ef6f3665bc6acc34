package trace

import (
	"math"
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
		add(gpuFrequencyKind, int32(gpu), "gpufreq", mhz*1000)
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

func (b *builder) battery(ts Nanos, counters []byte) {
	const charge, capacity, current, averageCurrent, battery, energy, voltage = 1, 2, 3, 4, 5, 6, 7
	m := parse(counters)
	prefix := "batt."
	if m.has(battery) {
		prefix += m.text(battery) + "."
	}
	add := func(isKnown bool, name string, value float64) {
		if isKnown {
			b.addCounter(ts, b.track(batteryKind, 0, b.intern(prefix+name)), value)
		}
	}
	add(m.has(charge), "charge_uah", float64(m.int(charge)))
	if !m.has(charge) && m.has(energy) && m.int(voltage) > 0 {
		add(true, "charge_uah", float64(m.int(energy)*1e6/m.int(voltage)))
	}
	add(m.has(capacity), "capacity_pct", float64(m.float(capacity)))
	add(m.has(current), "current_ua", float64(m.int(current)))
	add(m.has(averageCurrent), "current.avg_ua", float64(m.int(averageCurrent)))
	add(m.has(voltage), "voltage_uv", float64(m.int(voltage)))
	add(m.has(current) && m.has(voltage), "power_mw", math.Abs(float64(m.int(current)*m.int(voltage)/1e9)))
}

// railKey identifies a power rail. Its index is valid within one session.
type railKey struct{ session, index uint64 }

func (r *reader) declareRails(rails []byte) {
	m := parse(rails)
	for entry := range each(rails, 1) {
		rail := parse(entry)
		put(&r.rails, railKey{m.uint(3), rail.uint(1)}, r.trace.strings.intern(railCounter(rail.text(2))))
	}
}

func (r *reader) enqueueRails(rails []byte, packetTS Nanos) {
	m := parse(rails)
	for entry := range each(rails, 2) {
		data := parse(entry)
		name, isDeclared := r.rails[railKey{m.uint(3), data.uint(1)}]
		ts, ok := packetTS, true
		if data.has(2) {
			ts, ok = r.clocks.convert(bootClock, data.int(2)*1e6)
		}
		if isDeclared && ok {
			r.push(floatExtension(ts, float64(data.uint(3))), event{ts: ts, kind: railEnergy, name: name})
		}
	}
}

// railCounter names a rail's counter. Perfetto knows the purpose of the rails of Pixel phones by the
// ends of their names.
func railCounter(rail string) string {
	for _, known := range [][2]string{
		{"_VDD_CPUCL0", "cpu.little"}, {"_VDD_CPUCL1", "cpu.mid"}, {"_VDD_CPUCL2", "cpu.big"},
		{"_VDD_CPUCL0_M", "cpu.little.mem"}, {"_VDD_CPUCL1_M", "cpu.mid.mem"},
		{"M_VDD_INT", "system.fabric"}, {"M_VDD_TPU", "tpu"},
		{"VSYS_PWR_DISP", "display"}, {"VSYS_PWR_DISPLAY", "display"}, {"M_DISP", "ldo.main.a.display"},
		{"VSYS_PWR_MODEM", "modem"}, {"M_VDD_MIF", "memory.interface"}, {"VSYS_PWR_WLAN_BT", "wifi.bt"},
		{"VSYS_PWR_MMWAVE", "mmwave"}, {"S_VDD_AOC_RET", "aoc.memory"}, {"S_VDD_AOC", "aoc.logic"},
		{"S_VDDQ_MEM", "ddr.a"}, {"S_VDD2L", "ddr.b"}, {"S_VDD2L_MEM", "ddr.b"}, {"S_VDD2H_MEM", "ddr.c"},
		{"S_VDD_G3D", "gpu"}, {"S_VDD_G3D_L2", "gpu.l2"}, {"S_GNSS_CORE", "gps"},
		{"VSYS_PWR_RFFE", "radio.frontend"}, {"VSYS_PWR_CAMERA", "camera"}, {"S_VDD_CAM", "multimedia"},
		{"S_UDFPS", "udfps"}, {"S_PLL_MIPI_UFS", "ufs"}, {"M_LLDO1", "ldo.main.a"}, {"M_LLDO2", "ldo.main.b"},
	} {
		if strings.HasSuffix(rail, known[0]) {
			return "power.rails." + known[1]
		}
	}
	return "power." + rail + "_uws"
}
