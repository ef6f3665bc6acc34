package perfetto

import (
	"math"

	"github.com/capture/capture/internal/model/trace"
)

// event is anything that waits to be put in time order. A large trace has millions, so it is kept to
// 24 bytes; one that needs more is preceded by an extension with the same time, which sorting never
// parts from it.
type event struct {
	ts   trace.Nanos
	tid  int32 // the emitting thread, unless the kind says otherwise
	name trace.StringID
	arg  int32
	aux  uint16
	kind eventKind
	flag uint8
}

type eventKind uint8

// The comments give the meaning of the fields, with the extension's in brackets.
const (
	extension eventKind = iota

	// Ftrace.
	ignoredFtrace // counts only towards the bounds
	rawFtrace     // comes before the event that it repeats; aux: its number; arg: its payload's
	compactSwitch // tid, name: next task; arg: state and priority; aux: CPU
	compactWaking // tid, name: woken; arg: target CPU and priority; aux: CPU; flag: from an interrupt
	fullSwitch    // as compactSwitch [tid, name: previous task]
	fullWaking    // arg, name: woken
	wakeup        // arg: woken
	blockedReason // arg: blocked thread; name: function; flag: io_wait as a Maybe
	diskRequest
	newTask         // arg, name: the task; flag: is a thread
	renameTask      // arg, name: the task
	exitTask        // counted, but makes no row
	freeTask        // arg: the task
	marker          // flag: atrace's letter; aux: 1 if from a print event; arg: pid; name [value; name: track]
	markerRun       // B and E markers; arg: pid; name: their place in the importer's runs; aux: their count; flag: that of the Bs
	standIn         // has the time of an event that was dropped, or is in a run
	cpuIdle         // aux: CPU; arg: state
	cpuFrequency    // aux: CPU; arg: kHz
	cpuLimits       // aux: CPU; arg: the most kHz; flag: has that [value: the least, or -1]
	wakeupSource    // name; flag: is taken
	ftraceCounter   // aux: its row of ftraceEvents; arg: owner; name [value]
	gpuMemory       // arg: pid; aux: GPU [value]
	gpuWork         // arg: uid; aux: GPU [value: duration; second extension: active time]
	rssStat         // arg: mm_id; aux: member; flag: is the emitter's, as a Maybe [value]
	oomScore        // arg: thread; aux: score
	kernelKill      // arg: victim
	suspendResume   // name; flag: starts; aux: 1 for suspend_resume_minimal, which has no name
	binderSend      // arg: id; flag: trace.BinderKind [tid: receiving process; arg: code; aux: flags; second extension, tid: thread; arg: node]
	binderReceive   // arg: id
	binderReturn    // arg: command
	binderCommand   // arg: command
	binderLock      // flag: trace.LockStep
	syscallEnter    // arg: number
	syscallExit     // arg: number
	kernelBegin     // name; aux: category
	kernelInstant   // arg: thread; name
	kernelEnd       // name, if it must match; aux: category
	lastFtraceEvent = kernelEnd
)

// Packets.
const (
	ignoredPacket  eventKind = lastFtraceEvent + 1 + iota // makes no row, but holds its place in the queue
	boundingPacket                                        // the same, and counts towards the trace's bounds
	heldPacket                                            // arg: place in the importer's held
	logLine                                               // arg: pid; name: message; flag: priority; aux: buffer [name: tag]
	railEnergy                                            // name; arg: the rail's own name [value]
	cpuSample                                             // arg: pid; name: callsite; aux: CPU; flag: mode [value: count; name: error]
	trackEvent                                            // arg: place in the importer's descriptors; name; aux: category; flag: type [value]
)

func (e *event) value() int64   { return int64(e.arg)<<32 | int64(uint32(e.tid)) }
func (e *event) float() float64 { return math.Float64frombits(uint64(e.value())) }

func valueExtension(ts trace.Nanos, value int64, name trace.StringID) event {
	return event{ts: ts, kind: extension, tid: int32(value), arg: int32(value >> 32), name: name}
}

func floatExtension(ts trace.Nanos, value float64) event {
	return valueExtension(ts, int64(math.Float64bits(value)), trace.NoString)
}

func flagOf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// switchArg packs what a context switch says about its two tasks.
func switchArg(previousState, nextPriority uint64) int32 {
	return int32(uint32(previousState)<<16 | uint32(uint16(nextPriority)))
}

func (e *event) previousState() uint16 { return uint16(e.arg >> 16) }
func (e *event) nextPriority() int32   { return int32(int16(e.arg)) }
