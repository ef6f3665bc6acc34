package tracegen

import "google.golang.org/protobuf/encoding/protowire"

// Clocks writes a snapshot in which every clock but the wall clocks equals the boot clock.
// What needs one writes it by itself if there is none.
func (t *Trace) Clocks(ts int64) {
	var snapshot Msg
	for id := range int64(6) {
		now := ts
		if id < 2 {
			now += t.RealtimeOffset
		}
		snapshot = snapshot.Sub(1, Msg{}.Int(1, id+1).Int(2, now))
	}
	t.servicePacket(6, snapshot.Int(2, 6))
	t.hasClocks = true
}

func (t *Trace) needClocks(ts int64) {
	if !t.hasClocks {
		t.Clocks(ts)
	}
}

// Config echoes an encoded TraceConfig.
func (t *Trace) Config(config []byte) { t.servicePacket(33, config) }

// ConfigOf encodes a small TraceConfig: the named data sources, and for linux.ftrace these atrace apps.
func ConfigOf(sources []string, apps ...string) Msg {
	config := Msg{}.Sub(1, Msg{}.Int(1, 32768))
	for _, name := range sources {
		source := Msg{}.Str(1, name)
		if name == "linux.ftrace" {
			source = source.Sub(100, Msg{}.Str(1, "sched/sched_switch").strs(3, apps))
		}
		config = config.Sub(2, Msg{}.Sub(1, source))
	}
	return config
}

// UUID writes the trace's id.
func (t *Trace) UUID(msb, lsb int64) { t.servicePacket(89, Msg{}.Int(1, msb).Int(2, lsb)) }

// System describes the device. Zero fields are left out, but the kernel defaults to 6.1.
type System struct {
	Fingerprint, Manufacturer, Kernel, Perfetto string
	SDK, CPUs                                   int
}

// System writes a SystemInfo.
func (t *Trace) System(s System) {
	if s.Kernel == "" {
		s.Kernel = "6.1.0"
	}
	t.servicePacket(45, Msg{}.Sub(1, Msg{}.Str(1, "Linux").Str(2, "#1 SMP PREEMPT").Str(3, s.Kernel).Str(4, "aarch64")).
		optStr(2, s.Fingerprint).optStr(4, s.Perfetto).optInt(5, int64(s.SDK)).optInt(8, int64(s.CPUs)).optStr(14, s.Manufacturer))
}

// Package is an installed app.
type Package struct {
	Name                    string
	UID                     int
	VersionCode             int64
	Debuggable, Profileable bool
}

// Packages writes a PackagesList.
func (t *Trace) Packages(packages ...Package) {
	var list Msg
	for _, p := range packages {
		list = list.Sub(1, Msg{}.Str(1, p.Name).Int(2, int64(p.UID)).Bool(3, p.Debuggable).Bool(4, p.Profileable).Int(5, p.VersionCode))
	}
	t.Raw(Msg{}.Sub(47, list).Int(10, probesSequence))
}

// ServiceEvent is a step in a session's life.
type ServiceEvent protowire.Number

// The service events. A reader drops ftrace events from before TracingStarted.
const (
	AllDataSourcesStarted ServiceEvent = 1
	TracingStarted        ServiceEvent = 2
	AllDataSourcesFlushed ServiceEvent = 3
	ReadBuffersCompleted  ServiceEvent = 4
	TracingDisabled       ServiceEvent = 5
	FlushStarted          ServiceEvent = 9
)

// Service writes a service event.
func (t *Trace) Service(ts int64, e ServiceEvent) {
	t.Raw(Msg{}.Int(8, ts).Sub(69, Msg{}.Bool(protowire.Number(e), true)).Int(10, serviceSequence))
}

// Trigger writes that a trigger fired.
func (t *Trace) Trigger(ts int64, name string) {
	t.Raw(Msg{}.Int(8, ts).Sub(46, Msg{}.Str(1, name)).Int(10, serviceSequence))
}

// BufferStats is what became of one of traced's buffers.
type BufferStats struct {
	Size, BytesWritten                  int64
	BytesOverwritten, ChunksOverwritten int64 // a ring wrapped
	ChunksDiscarded                     int64 // a discarding buffer filled
	PacketLoss                          int64 // lost between a producer and traced
}

// Stats writes a TraceStats with a final flush that succeeded.
func (t *Trace) Stats(buffers ...BufferStats) {
	var stats Msg
	for _, b := range buffers {
		stats = stats.Sub(1, Msg{}.Int(12, b.Size).Int(1, b.BytesWritten).Int(13, b.BytesOverwritten).
			Int(3, b.ChunksOverwritten).Int(18, b.ChunksDiscarded).Int(19, b.PacketLoss))
	}
	t.servicePacket(35, stats.Int(15, 1))
}

// FtraceStats is the kernel's side of a session, at its start or its end.
type FtraceStats struct {
	End                         bool
	Overruns                    []int64 // by CPU
	AtraceErrors                string
	UnknownEvents, FailedEvents []string
}

// FtraceStats writes an FtraceStats.
func (t *Trace) FtraceStats(s FtraceStats) {
	stats := Msg{}.Int(1, 1+int64(protowire.EncodeBool(s.End)))
	for cpu, overrun := range s.Overruns {
		stats = stats.Sub(2, Msg{}.Int(1, int64(cpu)).Int(3, overrun).Int(4, 0).Int(8, 0))
	}
	stats = stats.optStr(5, s.AtraceErrors).strs(6, s.UnknownEvents).strs(7, s.FailedEvents)
	t.Raw(Msg{}.Sub(34, stats).Int(10, probesSequence))
}
