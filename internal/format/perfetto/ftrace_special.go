package perfetto

import (
	"strconv"

	"github.com/capture/capture/internal/model/trace"
)

// These decode the events that fit none of the usual rows. Each names its fields as the event's proto does.

func decodeSwitch(d *decoder, e *event, m *message) {
	const prevComm, prevPID, prevState, nextComm, nextPID, nextPrio = 1, 2, 4, 5, 6, 7
	d.extend(event{ts: e.ts, tid: m.int32(prevPID), name: d.label(m.bytes(prevComm))})
	e.kind, e.tid, e.name = fullSwitch, m.int32(nextPID), d.name(m.bytes(nextComm))
	e.arg, e.aux = switchArg(m.uint(prevState), m.uint(nextPrio)), d.bundle.cpu
}

func decodeWaking(d *decoder, e *event, m *message) {
	const comm, pid = 1, 2
	e.kind, e.arg, e.name = fullWaking, m.int32(pid), d.label(m.bytes(comm))
}

func decodeBlockedReason(_ *decoder, e *event, m *message) {
	const pid, caller, ioWait = 1, 2, 3
	e.kind, e.arg, e.name = blockedReason, m.int32(pid), symbolReference(m.uint(caller))
	if m.has(ioWait) {
		e.flag = uint8(trace.MaybeOf(m.bool(ioWait)))
	}
}

func decodeNewTask(d *decoder, e *event, m *message) {
	const pid, comm, cloneFlags = 1, 2, 3
	const cloneThread = 0x10000
	e.kind, e.arg, e.name = newTask, m.int32(pid), d.name(m.bytes(comm))
	e.flag = flagOf(m.uint(cloneFlags)&cloneThread != 0)
}

func decodeRename(d *decoder, e *event, m *message) {
	const pid, newComm = 1, 3
	e.kind, e.arg, e.name = renameTask, m.int32(pid), d.name(m.bytes(newComm))
	if !m.has(pid) { // kernels from 6.13 leave out the pid, which is the emitter's
		e.arg = e.tid
	}
}

// symbolReference stores the iid of a kernel symbol as a negative name, for the reader to resolve.
// Without symbolize_ksyms the field is an address, which resolves to nothing.
func symbolReference(iid uint64) trace.StringID {
	if iid >= 1<<31 {
		return trace.NoString
	}
	return -trace.StringID(iid)
}

func decodeTransaction(d *decoder, e *event, m *message) {
	const debugID, node, toProc, toThread, reply, code, flags = 1, 2, 3, 4, 5, 6, 7
	const oneWayFlag = 1
	kind := trace.SyncCall
	if m.bool(reply) {
		kind = trace.Reply
	} else if m.uint(flags)&oneWayFlag != 0 {
		kind = trace.OneWayCall
	}
	if d.tables&trace.ArgTable != 0 {
		d.extend(event{ts: e.ts, tid: m.int32(toThread), arg: m.int32(node)})
	}
	d.extend(event{ts: e.ts, tid: m.int32(toProc), arg: m.int32(code), aux: uint16(m.uint(flags))})
	e.kind, e.arg, e.flag = binderSend, m.int32(debugID), uint8(kind)
}

func cpuCounter(kind eventKind) decodeFunc {
	const state, cpuID = 1, 2
	return func(_ *decoder, e *event, m *message) {
		if m.uint(cpuID) < maxCPUs {
			e.kind, e.arg, e.aux = kind, m.int32(state), uint16(m.uint(cpuID))
		}
	}
}

func decodeCPULimits(d *decoder, e *event, m *message) {
	const minFreq, maxFreq, cpuID = 1, 2, 3
	if m.uint(cpuID) < maxCPUs {
		d.extend(valueExtension(e.ts, m.int(minFreq)-int64(flagOf(!m.has(minFreq))), trace.NoString))
		e.kind, e.arg, e.aux, e.flag = cpuLimits, m.int32(maxFreq), uint16(m.uint(cpuID)), flagOf(m.has(maxFreq))
	}
}

func wakeupSourceRow(eventName string, isTaken bool) ftraceRow {
	const name = 1
	return ftraceRow{name: eventName, kind: trace.WakeupSources, decode: func(d *decoder, e *event, m *message) {
		e.kind, e.name, e.flag = wakeupSource, d.label(m.bytes(name)), flagOf(isTaken)
	}}
}

func decodeGPUWork(d *decoder, e *event, m *message) {
	const gpuID, uid, start, end, activeTime = 1, 2, 3, 4, 5
	if dur := m.int(end) - m.int(start); dur >= 0 && m.has(start) {
		d.bundle.hasGPUWork = true
		e.kind, e.ts = gpuWork, m.int(start)
		e.aux, e.arg = uint16(m.uint(gpuID)), m.int32(uid)
		d.extend(valueExtension(e.ts, m.int(activeTime), trace.NoString))
		d.extend(valueExtension(e.ts, dur, trace.NoString))
	}
}

func decodeSuspend(d *decoder, e *event, m *message) {
	const action, val, start = 1, 2, 3
	value := m.int32(val)
	if string(m.bytes(action)) == "timekeeping_freeze" { // its value is a CPU, and it may end on another
		value = 0
	}
	e.kind, e.flag = suspendResume, flagOf(m.bool(start))
	e.name = d.labelOf(m.bytes(action), "("+strconv.Itoa(int(value))+")")
}

func decodeMinimalSuspend(_ *decoder, e *event, m *message) {
	const start = 1
	e.kind, e.aux, e.flag = suspendResume, 1, flagOf(m.bool(start))
}

func decodeRSS(d *decoder, e *event, m *message) {
	const member, size, curr, mmID = 1, 2, 3, 4
	isEmitters := trace.Unknown
	if m.has(curr) && m.has(mmID) {
		isEmitters = trace.MaybeOf(m.bool(curr))
	}
	d.packRSS(e, m.uint(member), m.int(size), m.int32(mmID), isEmitters)
}

func decodeThrottledRSS(d *decoder, e *event, m *message) {
	const curr, member, mmID, size = 1, 2, 3, 4
	d.packRSS(e, m.uint(member), m.int(size), m.int32(mmID), trace.MaybeOf(m.bool(curr)))
}

func (d *decoder) packRSS(e *event, member uint64, size int64, addressSpace int32, isEmitters trace.Maybe) {
	if member < trace.RSSMembers && size >= 0 {
		d.extend(floatExtension(e.ts, float64(size)))
		e.kind, e.aux, e.arg, e.flag = rssStat, uint16(member), addressSpace, uint8(isEmitters)
	}
}

func decodeGPUMemory(d *decoder, e *event, m *message) {
	const gpuID, pid, size = 1, 2, 3
	d.extend(floatExtension(e.ts, float64(m.uint(size))))
	e.kind, e.aux, e.arg = gpuMemory, uint16(m.uint(gpuID)), m.int32(pid)
}

func i2cName(d *decoder, m *message) trace.StringID {
	const adapter = 1
	return d.labelOf(nil, "i2c-"+strconv.FormatUint(m.uint(adapter), 10))
}

// decodeI2CMessage starts a slice with the first message of a transfer.
func decodeI2CMessage(d *decoder, e *event, m *message) {
	const messageNumber = 2
	if m.uint(messageNumber) == 0 {
		e.kind, e.name = kernelBegin, i2cName(d, m)
	}
}

func decodeI2CResult(d *decoder, e *event, m *message) { e.kind, e.name = kernelEnd, i2cName(d, m) }

func decodeWorkStart(d *decoder, e *event, m *message) {
	const function = 2
	d.extend(valueExtension(e.ts, m.int(function), trace.NoString))
	e.kind, e.aux, e.name = kernelBegin, uint16(trace.WorkqueueCategory), symbolReference(m.uint(function))
}

func decodeWorkEnd(_ *decoder, e *event, _ *message) {
	e.kind, e.aux = kernelEnd, uint16(trace.WorkqueueCategory)
}

func decodeSecureCall(d *decoder, e *event, m *message) {
	const x0 = 2
	e.kind, e.name = kernelBegin, d.labelOf(nil, "scm id=0x"+strconv.FormatUint(m.uint(x0), 16))
}

func decodeProbe(d *decoder, e *event, m *message) {
	const name, probeType = 1, 2
	const entry, exit, hit = 1, 2, 3
	e.name, e.arg = d.label(m.bytes(name)), e.tid
	switch m.uint(probeType) {
	case entry:
		e.kind = kernelBegin
	case exit:
		e.kind = kernelEnd
	case hit:
		e.kind = kernelInstant
	}
}
