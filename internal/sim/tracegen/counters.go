package tracegen

// RSSMember is a part of a process's memory.
type RSSMember int64

// The members of rss_stat.
const (
	RSSFile RSSMember = iota
	RSSAnon
	RSSSwap
	RSSShmem
)

// RSS writes an rss_stat event for the thread's process.
func (th *Thread) RSS(ts int64, member RSSMember, bytes int64) {
	th.Event(ts, 313, Msg{}.Int(1, int64(member)).Int(2, bytes).Int(3, 1).Int(4, int64(th.PID)))
}

// OOMScore writes a change of the process's oom_score_adj.
func (th *Thread) OOMScore(ts, score int64) {
	th.Event(ts, 326, Msg{}.Str(1, th.comm()).Int(2, score).Int(3, int64(th.PID)))
}

// GPUMemory writes a gpu_mem_total event for the thread's process; from Idle, for the whole device.
func (th *Thread) GPUMemory(ts, bytes int64) {
	th.Event(ts, 340, Msg{}.Int(1, 0).Int(2, int64(th.PID)).Int(3, bytes))
}

// GPUFrequency writes a change of the GPU's frequency.
func (t *Trace) GPUFrequency(ts, khz int64) {
	t.Idle(0).Event(ts, 332, Msg{}.Int(1, 0).Int(2, khz))
}

// Temperature writes a thermal zone's temperature.
func (t *Trace) Temperature(ts int64, zone string, milliCelsius int64) {
	t.Idle(0).Event(ts, 341, Msg{}.Int(2, milliCelsius).Str(4, zone))
}

// Memory is a polled sample of a process's memory.
type Memory struct {
	PID                              int
	AnonKB, FileKB, SwapKB, OOMScore int64
}

// ProcessStats writes a poll of processes.
func (t *Trace) ProcessStats(ts int64, processes ...Memory) {
	var stats Msg
	for _, p := range processes {
		stats = stats.Sub(1, Msg{}.Int(1, int64(p.PID)).Int(3, p.AnonKB+p.FileKB).Int(4, p.AnonKB).
			Int(5, p.FileKB).Int(7, p.SwapKB).Int(10, p.OOMScore))
	}
	t.Packet(ts, 9, stats)
}

// Meminfo writes a poll of the device's memory.
func (t *Trace) Meminfo(ts, totalKB, freeKB, availableKB int64) {
	var stats Msg
	for i, kb := range []int64{totalKB, freeKB, availableKB} {
		stats = stats.Sub(1, Msg{}.Int(1, int64(i+1)).Int(2, kb))
	}
	t.Packet(ts, 7, stats)
}

// Battery is a poll of the battery. Zero fields are left out.
type Battery struct {
	ChargeUAh, CurrentUA, VoltageUV int64
	Percent                         float32
}

// Battery writes a poll of the battery.
func (t *Trace) Battery(ts int64, b Battery) {
	counters := Msg{}.optInt(1, b.ChargeUAh).optInt(3, b.CurrentUA).optInt(7, b.VoltageUV)
	if b.Percent != 0 {
		counters = counters.Float(2, b.Percent)
	}
	t.Packet(ts, 38, counters)
}

// Rails names the power rails, in the order in which RailEnergy gives their values.
func (t *Trace) Rails(ts int64, names ...string) {
	var rails Msg
	for i, name := range names {
		rails = rails.Sub(1, Msg{}.Int(1, int64(i)).Str(2, name).Str(3, name))
	}
	t.Packet(ts, 40, rails)
}

// RailEnergy writes the energy that each rail has used since boot.
func (t *Trace) RailEnergy(ts int64, microwattSeconds ...int64) {
	var rails Msg
	for i, energy := range microwattSeconds {
		rails = rails.Sub(2, Msg{}.Int(1, int64(i)).Int(2, ts/Ms).Int(3, energy))
	}
	t.Packet(ts, 40, rails)
}

// GPUCounter is a vendor's counter. Unit is Perfetto's number for it, such as 37 for percent.
type GPUCounter struct {
	ID, Unit int64
	Name     string
	Value    float64
}

// DescribeGPUCounters declares counters, which a reader needs before their values.
func (t *Trace) DescribeGPUCounters(counters ...GPUCounter) {
	var descriptor Msg
	for _, c := range counters {
		descriptor = descriptor.Sub(1, Msg{}.Int(1, c.ID).Str(2, c.Name).optInt(7, c.Unit))
	}
	t.Packet(0, 52, Msg{}.Sub(1, descriptor))
}

// GPUCounters writes the counters' values for the interval that ends at ts.
func (t *Trace) GPUCounters(ts int64, counters ...GPUCounter) {
	var values Msg
	for _, c := range counters {
		values = values.Sub(2, Msg{}.Int(1, c.ID).Double(3, c.Value))
	}
	t.Packet(ts, 52, values)
}

// ClocksAfterSleep writes the service's snapshot of a device that has been suspended for so long since it booted.
func (t *Trace) ClocksAfterSleep(ts, suspended int64) {
	const monotonic, boot = 3, 6
	t.servicePacket(6, Msg{}.Sub(1, Msg{}.Int(1, boot).Int(2, ts)).Sub(1, Msg{}.Int(1, monotonic).Int(2, ts-suspended)))
}

// SuspendStep writes one step of a suspend. Up to Android 11 its action is "".
func (t *Trace) SuspendStep(ts, dur int64, action string) {
	t.Idle(0).Event(ts, 113, Msg{}.optStr(1, action).Bool(3, true))
	t.Idle(0).Event(ts+dur, 113, Msg{}.optStr(1, action).Bool(3, false))
}
