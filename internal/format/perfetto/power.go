package perfetto

import (
	"math"
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var (
	batteryKind = globalCounter(trace.BatteryTrack)
	railKind    = globalCounter(trace.PowerRailTrack)
)

func applyBattery(b *importer, ts trace.Nanos, counters []byte) {
	const charge, capacity, current, averageCurrent, battery, energy, voltage = 1, 2, 3, 4, 5, 6, 7
	m := parse(counters)
	prefix := "batt."
	if m.has(battery) {
		prefix += m.text(battery) + "."
	}
	add := func(isKnown bool, name string, value float64) {
		if isKnown {
			b.Counters.AddTo(ts, batteryKind, 0, b.Intern(prefix+name), value)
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

// rail has a rail's own name, and that of its counter, which two rails may share.
type rail struct{ name, counter trace.StringID }

func declareRails(r *reader, p timedPacket) {
	rails := p.payload
	m := parse(rails)
	for entry := range each(rails, railsDescriptors) {
		described := parse(entry)
		name := described.text(railName)
		key := railKey{m.uint(railsSession), described.uint(railIndex)}
		b, known := r.builder, rail{r.builder.Intern(name), r.builder.Intern(railCounter(name))}
		if lookup.Put(&r.rails, key, known); !b.Options.Corrected { // SQL also lists a rail that has no readings
			b.Args.Track(b.Tracks.Get(railKind, int32(known.name), known.counter), trace.TrackArguments{Source: []trace.Value{
				trace.TextValue("raw_name", name), trace.TextValue("subsystem_name", described.text(railSubsystem)),
			}})
		}
	}
}

func enqueueRails(r *reader, p timedPacket) {
	rails := p.payload
	m := parse(rails)
	for entry := range each(rails, railsEnergy) {
		data := parse(entry)
		known, isDeclared := r.rails[railKey{m.uint(railsSession), data.uint(energyRail)}]
		ts, ok := p.time, true
		if data.has(energyMillis) {
			ts, ok = r.clocks.convert(bootClock, data.int(energyMillis)*1e6)
		}
		reading, e := floatExtension(ts, float64(data.uint(energyTotal))), event{ts: ts, kind: railEnergy, name: known.counter, arg: int32(known.name)}
		if isDeclared && ok && r.builder.Options.Corrected {
			r.push(reading, e)
		} else if isDeclared && ok {
			r.push(valueExtension(ts, p.time, trace.NoString), reading, e)
		}
	}
}

// railCounter names a rail's counter. Perfetto knows the purpose of the rails of Pixel phones by the
// ends of their names.
func railCounter(rail string) string {
	for _, known := range [][2]string{
		{"M_VDD_CPUCL0", "cpu.little"}, {"M_VDD_CPUCL1", "cpu.mid"}, {"M_VDD_CPUCL2", "cpu.big"},
		{"M_VDD_CPUCL0_M", "cpu.little.mem"}, {"M_VDD_CPUCL1_M", "cpu.mid.mem"},
		{"M_VDD_INT", "system.fabric"}, {"M_VDD_TPU", "tpu"},
		{"VSYS_PWR_DISP", "display"}, {"VSYS_PWR_DISPLAY", "display"}, {"M_DISP", "ldo.main.a.display"},
		{"VSYS_PWR_MODEM", "modem"}, {"M_VDD_MIF", "memory.interface"}, {"VSYS_PWR_WLAN_BT", "wifi.bt"},
		{"VSYS_PWR_MMWAVE", "mmwave"}, {"S_VDD_AOC_RET", "aoc.memory"}, {"S_VDD_AOC", "aoc.logic"},
		{"S_VDDQ_MEM", "ddr.a"}, {"S_VDD2L", "ddr.b"}, {"S_VDD2L_MEM", "ddr.b"}, {"S_VDD2H_MEM", "ddr.c"},
		{"S_VDD_G3D", "gpu"}, {"S_VDD_G3D_L2", "gpu.l2"}, {"S_GNSS_CORE", "gps"},
		{"VSYS_PWR_RFFE", "radio.frontend"}, {"VSYS_PWR_CAMERA", "camera"}, {"S_VDD_CAM", "multimedia"},
		{"S_UDFPS", "udfps"}, {"S_PLL_MIPI_UFS", "ufs"}, {"M_LLDO1", "ldo.main.a"}, {"M_LLDO2", "ldo.main.b"},
		{"S_LLDO1", "ldo.sub"},
	} {
		if strings.HasSuffix(rail, known[0]) {
			return "power.rails." + known[1]
		}
	}
	return "power." + rail + "_uws"
}
func applyDisplayState(b *importer, ts trace.Nanos, payload []byte) {
	const displayState = 1
	m := parse(payload)
	b.Counters.AddTo(ts, trace.ScreenStateKind, 0, b.Intern("ScreenState"), float64(m.int32(displayState)))
}
