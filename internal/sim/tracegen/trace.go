// Package tracegen writes Perfetto traces, for test fixtures and for the simulator.
//
// Times are nanoseconds on the boot clock. Packets go into the trace in the order of the calls.
// Ftrace events (scheduling, markers, binder) may be given in any order: they are sorted into
// bundles by Flush or Bytes, and those with one timestamp keep the order of the calls.
package tracegen

import (
	"bytes"
	"compress/zlib"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"
)

// Units of time, in nanoseconds.
const (
	Us  = 1000
	Ms  = 1000 * Us
	Sec = 1000 * Ms
)

// Packet sequences. Each profiler takes one more after these.
const (
	serviceSequence = 1 + iota
	probesSequence
)

// Trace is a trace being written.
type Trace struct {
	// Compact writes switches and wakings in the compact form. A reader takes a CPU's first compact
	// switch only as the current task, so it makes no row.
	Compact bool
	// RealtimeOffset is the wall clock minus the boot clock.
	RealtimeOffset int64

	out        Msg
	cpus       []cpuStream
	payloads   Msg // the bodies of pending ftrace events
	tree       Msg // processes and threads not yet written
	symbols    interner
	idle       Thread
	hasClocks  bool
	hasSymbols bool
	profilers  int
	// ftraceSequence changes when traced_probes restarts.
	ftraceSequence int64
	lastID         int64 // of binder transactions and frame cookies
}

// New returns an empty trace.
func New() *Trace {
	t := &Trace{RealtimeOffset: 1_750_000_000 * Sec, ftraceSequence: probesSequence}
	t.idle = Thread{trace: t, Name: "swapper", Prio: defaultPrio}
	return t
}

// Raw writes a TracePacket exactly as given.
func (t *Trace) Raw(packet Msg) {
	t.out = t.out.Sub(1, packet)
}

// Packet writes a TracePacket with a timestamp and one payload field.
func (t *Trace) Packet(ts int64, field protowire.Number, payload Msg) {
	t.Raw(make(Msg, 0, len(payload)+24).Int(8, ts).Sub(field, payload).Int(10, probesSequence))
}

func (t *Trace) servicePacket(field protowire.Number, payload Msg) {
	t.Raw(Msg{}.Sub(field, payload).Int(10, serviceSequence))
}

// ProcessTree writes the processes and threads listed so far, as seen at ts. Without it they date
// from the first event, which is too early for those that Spawn creates.
func (t *Trace) ProcessTree(ts int64) {
	t.Packet(ts, 2, t.tree)
	t.tree = nil
}

// Flush writes the processes, threads and ftrace events given so far.
func (t *Trace) Flush() {
	if len(t.tree) > 0 {
		t.ProcessTree(t.earliestEvent())
	}
	for cpu := range t.cpus {
		t.flushCPU(cpu)
	}
	t.payloads = t.payloads[:0]
}

// Bytes flushes the trace and returns all of it.
func (t *Trace) Bytes() []byte {
	t.Flush()
	return t.out
}

// Drain flushes the trace and returns what was written since the last Drain.
func (t *Trace) Drain() []byte {
	out := t.Bytes()
	t.out = nil
	return out
}

// TB is the part of testing.TB that File needs.
type TB interface {
	Helper()
	TempDir() string
	Fatal(args ...any)
}

// File saves the trace in a test's temporary folder and returns its path.
func (t *Trace) File(tb TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "trace.pb")
	if err := os.WriteFile(path, t.Bytes(), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Deflate wraps whole packets in one compressed_packets packet.
func Deflate(packets []byte) []byte {
	var compressed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed) // the level is valid
	_, _ = w.Write(packets)                                  // a bytes.Buffer does not fail
	_ = w.Close()
	return Msg{}.Sub(1, Msg{}.Sub(50, compressed.Bytes()))
}

func (t *Trace) nextID() int64 {
	t.lastID++
	return t.lastID
}

// interner numbers strings from 1, and collects the entries that the trace does not have yet.
type interner struct {
	ids   map[string]int64
	fresh Msg // fields of an InternedData
}

func (in *interner) intern(field protowire.Number, s string) int64 {
	id, known := in.ids[s]
	if !known {
		if in.ids == nil {
			in.ids = map[string]int64{}
		}
		id = int64(len(in.ids) + 1)
		in.ids[s] = id
		in.fresh = in.fresh.Sub(field, Msg{}.Int(1, id).Str(2, s))
	}
	return id
}

func (in *interner) takeFresh() Msg {
	fresh := in.fresh
	in.fresh = nil
	return fresh
}
