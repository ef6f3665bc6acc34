package trace

import (
	"encoding/binary"
	"strconv"
)

// Field numbers of FtraceEvent's payloads.
const (
	ftPrint             = 3
	ftSchedSwitch       = 4
	ftCPUFrequency      = 11
	ftCPUIdle           = 13
	ftClockEnable       = 14
	ftClockDisable      = 15
	ftClockRate         = 16
	ftSchedWakeup       = 17
	ftBlockedReason     = 18
	ftSchedWaking       = 20
	ftI2CRead           = 27
	ftI2CWrite          = 28
	ftI2CResult         = 29
	ftLowMemoryKill     = 35
	ftReclaimBegin      = 46
	ftReclaimEnd        = 47
	ftBinderTransaction = 50
	ftBinderReceived    = 51
	ftBinderLock        = 53
	ftBinderLocked      = 54
	ftBinderUnlock      = 55
	ftWorkqueueEnd      = 57
	ftWorkqueueStart    = 58
	ftMDSSMarker        = 80
	ftSuspendResume     = 113
	ftNewTask           = 235
	ftTaskRename        = 236
	ftProcessExit       = 238
	ftProcessFree       = 240
	ftRSSStat           = 313
	ftSignalDeliver     = 324
	ftSignalGenerate    = 325
	ftOOMScore          = 326
	ftSysEnter          = 329
	ftSysExit           = 330
	ftZeroMarker        = 331
	ftGPUFrequency      = 332
	ftSDEMarker         = 333
	ftOOMVictim         = 334
	ftIONStat           = 335
	ftSecureCallStart   = 338
	ftSecureCallEnd     = 339
	ftGPUMemory         = 340
	ftTemperature       = 341
	ftCoolingDevice     = 342
	ftDPUMarker         = 348
	ftG2DMarker         = 349
	ftMaliMarker        = 350
	ftDMAHeapStat       = 351
	ftRSSThrottled      = 359
	ftFenceWaitStart    = 417
	ftFenceWaitEnd      = 418
	ftShrinkSlabStart   = 443
	ftShrinkSlabEnd     = 444
	ftCMAStart          = 465
	ftCMAInfo           = 466
	ftLWISMarker        = 467
	ftSamsungMarker     = 484
	ftBinderCommand     = 485
	ftBinderReturn      = 486
	ftGPUWorkPeriod     = 488
	ftPanelMarker       = 490
	ftKGSLFrequency     = 509
	ftKswapdWake        = 538
	ftKswapdDone        = 539
	ftKprobe            = 542
	ftCMAFinish         = 576
)

// decodeFtraceEvent appends one FtraceEvent to the block.
func (d *decoder) decodeFtraceEvent(b []byte) {
	ts, tid, number, payload := usualFtraceFields(b)
	if number == 0 {
		var ok bool
		if ts, tid, number, payload, ok = ftraceFields(b); !ok {
			return
		}
	}
	e := event{ts: Nanos(ts), tid: int32(tid), kind: ignoredFtrace}
	d.bundle.kinds |= 1 << number
	if number == ftPrint {
		d.decodePrint(&e, payload)
	} else if d.isFull || surveyNeeds(number) {
		d.decodePayload(&e, number, payload)
	}
	// Copying e whole would stall the processor on the narrow stores that have just filled it.
	d.block.events = append(d.block.events, event{})
	last := &d.block.events[len(d.block.events)-1]
	last.ts, last.tid, last.name, last.arg, last.aux, last.kind, last.flag = e.ts, e.tid, e.name, e.arg, e.aux, e.kind, e.flag
}

// usualFtraceFields reads an FtraceEvent laid out as traced_probes writes it: time, tid and payload,
// in that order. It returns number 0 for any other layout. Most of a trace passes through here.
func usualFtraceFields(b []byte) (ts, tid, number uint64, payload []byte) {
	const shortest = 16 // so that both varints can be read as words
	if len(b) < shortest || uint64(b[0]) != 1<<3|varintType {
		return 0, 0, 0, nil
	}
	ts, n := wordVarint(binary.LittleEndian.Uint64(b[1:]))
	if n > 8 || uint64(b[1+n]) != 2<<3|varintType {
		return 0, 0, 0, nil
	}
	i := 2 + n
	tid, n = wordVarint(uint64(binary.LittleEndian.Uint32(b[i:])))
	if n > 4 {
		return 0, 0, 0, nil
	}
	if payload = shortField(b, i+n, ftPrint<<3|byte(bytesType)); i+n+2+len(payload) == len(b) && payload != nil {
		return ts, tid, ftPrint, payload
	}
	tag, length, end := field(b, i+n)
	if tag&7 != bytesType || end != len(b) {
		return 0, 0, 0, nil
	}
	return ts, tid, tag >> 3, tail(b, length, end)
}

func ftraceFields(b []byte) (ts, tid, number uint64, payload []byte, ok bool) {
	var hasTS, hasTID bool
	for i := 0; i < len(b); {
		var tag, value uint64
		switch tag, value, i = field(b, i); {
		case tag == 1<<3|varintType:
			ts, hasTS = value, true
		case tag == 2<<3|varintType:
			tid, hasTID = value, true
		case tag&7 == bytesType:
			number, payload = tag>>3, tail(b, value, i)
		}
	}
	return ts, tid, number, payload, hasTS && hasTID
}

func surveyNeeds(number uint64) bool {
	switch number {
	case ftSchedSwitch, ftNewTask, ftTaskRename, ftProcessExit, ftProcessFree, ftGPUWorkPeriod:
		return true
	}
	return false
}

func (d *decoder) decodePayload(e *event, number uint64, payload []byte) {
	switch number {
	case ftSchedSwitch, ftSchedWaking, ftBlockedReason, ftNewTask, ftTaskRename, ftProcessExit, ftProcessFree:
		d.decodeScheduling(e, number, d.parse(payload))
	case ftCPUFrequency, ftCPUIdle, ftGPUFrequency, ftKGSLFrequency, ftTemperature, ftCoolingDevice, ftGPUWorkPeriod,
		ftSuspendResume, ftClockEnable, ftClockDisable, ftClockRate:
		d.decodePower(e, number, d.parse(payload))
	case ftRSSStat, ftRSSThrottled, ftOOMScore, ftLowMemoryKill, ftGPUMemory, ftIONStat, ftDMAHeapStat:
		d.decodeMemory(e, number, d.parse(payload))
	case ftBinderTransaction, ftBinderReceived, ftBinderCommand, ftBinderReturn, ftBinderLock, ftBinderLocked, ftBinderUnlock:
		d.decodeBinder(e, number, d.parse(payload))
	case ftSysEnter, ftSysExit, ftReclaimBegin, ftReclaimEnd, ftWorkqueueStart, ftWorkqueueEnd, ftShrinkSlabStart,
		ftShrinkSlabEnd, ftSecureCallStart, ftSecureCallEnd, ftFenceWaitStart, ftFenceWaitEnd, ftSignalDeliver,
		ftSignalGenerate, ftOOMVictim:
		d.decodeKernelSlice(e, number, d.parse(payload))
	case ftI2CRead, ftI2CWrite, ftI2CResult, ftCMAStart, ftCMAInfo, ftCMAFinish, ftKswapdWake, ftKswapdDone, ftKprobe:
		d.decodeNamedSlice(e, number, d.parse(payload))
	case ftMDSSMarker, ftZeroMarker, ftSDEMarker, ftDPUMarker, ftG2DMarker, ftMaliMarker, ftLWISMarker, ftSamsungMarker,
		ftPanelMarker:
		d.decodeDriverMarker(e, number, d.parse(payload))
	}
}

// parse returns a message that is valid until the next call.
func (d *decoder) parse(b []byte) *message {
	d.fields.reset(b)
	return &d.fields
}

func (d *decoder) extend(e event) { d.block.events = append(d.block.events, e) }

func (d *decoder) decodeScheduling(e *event, number uint64, m *message) {
	const cloneThread = 0x10000
	switch number {
	case ftSchedSwitch:
		d.extend(event{ts: e.ts, tid: m.int32(2), name: d.label(m.bytes(1))})
		e.kind, e.tid, e.name, e.arg = fullSwitch, m.int32(6), d.name(m.bytes(5)), switchArg(m.uint(4), m.uint(7))
		d.bundle.hasFullSwitch = true
	case ftSchedWaking:
		e.kind, e.arg, e.name = fullWaking, m.int32(2), d.label(m.bytes(1))
	case ftBlockedReason:
		e.kind, e.arg = blockedReason, m.int32(1)
		if m.has(3) {
			e.flag = uint8(maybe(m.bool(3)))
		}
		e.name = symbolReference(m.uint(2))
	case ftNewTask:
		e.kind, e.arg, e.name, e.flag = newTask, m.int32(1), d.name(m.bytes(2)), flagOf(m.uint(3)&cloneThread != 0)
	case ftTaskRename:
		e.kind, e.arg, e.name = renameTask, m.int32(1), d.name(m.bytes(3))
		if !m.has(1) { // kernels from 6.13 leave out the pid, which is the emitter's
			e.arg = e.tid
		}
	case ftProcessExit:
		e.kind = exitTask
	case ftProcessFree:
		e.kind, e.arg = freeTask, m.int32(2)
	}
}

// symbolReference stores the iid of a kernel symbol as a negative name, for the reader to resolve.
// Without symbolize_ksyms the field is an address, which resolves to nothing.
func symbolReference(iid uint64) StringID {
	if iid >= 1<<31 {
		return NoString
	}
	return -StringID(iid)
}

func (d *decoder) decodePower(e *event, number uint64, m *message) {
	switch number {
	case ftCPUIdle, ftCPUFrequency:
		if m.uint(2) < maxCPUs {
			e.kind, e.arg, e.aux = cpuIdle, m.int32(1), uint16(m.uint(2))
			if number == ftCPUFrequency {
				e.kind = cpuFrequency
			}
		}
	case ftGPUFrequency:
		d.counter(e, gpuFrequencyKind, nil, "gpufreq", float64(m.uint(2)))
		e.arg = m.int32(1)
	case ftKGSLFrequency: // in MHz
		d.counter(e, gpuFrequencyKind, nil, "gpufreq", float64(m.uint(1))*1000)
		e.arg = m.int32(2)
	case ftClockEnable, ftClockDisable:
		d.counter(e, clockStateKind, m.bytes(1), " State", float64(m.uint(2)))
	case ftClockRate:
		d.counter(e, clockRateKind, m.bytes(1), " Frequency", float64(m.uint(2)))
	case ftTemperature:
		d.counter(e, thermalKind, m.bytes(4), " Temperature", float64(m.int32(2)))
	case ftCoolingDevice:
		d.counter(e, coolingKind, m.bytes(2), " Cooling Device", float64(m.uint(1)))
	case ftGPUWorkPeriod:
		if dur := m.int(4) - m.int(3); dur >= 0 && m.has(3) {
			d.bundle.hasGPUWork = true
			e.kind, e.ts, e.aux, e.arg = gpuWork, m.int(3), uint16(m.uint(1)), m.int32(2)
			d.extend(valueExtension(e.ts, m.int(5), NoString))
			d.extend(valueExtension(e.ts, dur, NoString))
		}
	case ftSuspendResume:
		value := m.int32(2)
		if string(m.bytes(1)) == "timekeeping_freeze" { // it starts and ends on different CPUs
			value = 0
		}
		d.scratch = append(append(d.scratch[:0], m.bytes(1)...), '(')
		d.scratch = append(strconv.AppendInt(d.scratch, int64(value), 10), ')')
		e.kind, e.name, e.flag = suspendResume, d.label(d.scratch), flagOf(m.bool(3))
	}
}

func (d *decoder) counter(e *event, kind trackKind, name []byte, suffix string, value float64) {
	d.extend(floatExtension(e.ts, value))
	d.scratch = append(append(d.scratch[:0], name...), suffix...)
	e.kind, e.flag, e.name = ftraceCounter, uint8(kind), d.label(d.scratch)
}

func (d *decoder) decodeMemory(e *event, number uint64, m *message) {
	switch number {
	case ftRSSStat:
		owner := Unknown
		if m.has(3) && m.has(4) {
			owner = maybe(m.bool(3))
		}
		d.rss(e, m.uint(1), m.int(2), m.int32(4), owner)
	case ftRSSThrottled:
		d.rss(e, m.uint(2), m.int(4), m.int32(3), maybe(m.bool(1)))
	case ftOOMScore:
		e.kind, e.arg, e.aux = oomScore, m.int32(3), uint16(m.uint(2))
	case ftLowMemoryKill:
		e.kind, e.arg = kernelKill, m.int32(2)
	case ftIONStat:
		d.counter(e, ionKind, nil, "mem.ion", float64(m.uint(3)))
	case ftDMAHeapStat:
		d.counter(e, dmaHeapKind, nil, "mem.dma_heap", float64(m.uint(3)))
	case ftGPUMemory:
		d.extend(floatExtension(e.ts, float64(m.uint(3))))
		e.kind, e.aux, e.arg = gpuMemory, uint16(m.uint(1)), m.int32(2)
	}
}

func (d *decoder) rss(e *event, member uint64, size int64, addressSpace int32, isEmitters Maybe) {
	if member < rssMembers && size >= 0 {
		d.extend(floatExtension(e.ts, float64(size)))
		e.kind, e.aux, e.arg, e.flag = rssStat, uint16(member), addressSpace, uint8(isEmitters)
	}
}

func (d *decoder) decodeBinder(e *event, number uint64, m *message) {
	switch number {
	case ftBinderTransaction:
		kind := syncCall
		if m.bool(5) {
			kind = replyCall
		} else if m.uint(7)&1 != 0 {
			kind = oneWayCall
		}
		d.extend(event{ts: e.ts, tid: m.int32(3), arg: m.int32(6)})
		e.kind, e.arg, e.flag = binderSend, m.int32(1), uint8(kind)
	case ftBinderReceived:
		e.kind, e.arg = binderReceive, m.int32(1)
	case ftBinderCommand:
		e.kind, e.arg = binderCommand, m.int32(1)
	case ftBinderReturn:
		e.kind, e.arg = binderReturn, m.int32(1)
	case ftBinderLock, ftBinderLocked, ftBinderUnlock:
		e.kind, e.flag = binderLock, uint8(number-ftBinderLock)
	}
}

func (d *decoder) decodeKernelSlice(e *event, number uint64, m *message) {
	switch number {
	case ftSysEnter:
		e.kind, e.arg = syscallEnter, m.int32(1)
	case ftSysExit:
		e.kind, e.arg = syscallExit, m.int32(1)
	case ftReclaimBegin:
		d.named(e, kernelBegin, "mm_vmscan_direct_reclaim")
	case ftShrinkSlabStart:
		d.named(e, kernelBegin, "mm_vmscan_shrink_slab")
	case ftFenceWaitStart:
		d.named(e, kernelBegin, "dma_fence_wait")
	case ftSecureCallStart:
		d.named(e, kernelBegin, "scm id=0x"+strconv.FormatUint(m.uint(2), 16))
	case ftReclaimEnd, ftShrinkSlabEnd, ftFenceWaitEnd, ftSecureCallEnd:
		e.kind = kernelEnd
	case ftWorkqueueStart:
		d.extend(valueExtension(e.ts, m.int(2), NoString))
		e.kind, e.aux, e.name = kernelBegin, uint16(workqueueCategory), symbolReference(m.uint(2))
	case ftWorkqueueEnd:
		e.kind, e.aux = kernelEnd, uint16(workqueueCategory)
	case ftSignalDeliver:
		d.named(e, kernelInstant, "signal_deliver")
		e.arg = e.tid
	case ftSignalGenerate:
		d.named(e, kernelInstant, "signal_generate")
		e.arg = m.int32(4)
	case ftOOMVictim:
		d.named(e, kernelInstant, "mem.oom_kill")
		e.arg = m.int32(1)
	}
}

// decodeNamedSlice reads the events whose end closes only a slice of its own name.
func (d *decoder) decodeNamedSlice(e *event, number uint64, m *message) {
	const probeEntry, probeReturn, probeHit = 1, 2, 3
	switch number {
	case ftI2CRead, ftI2CWrite, ftI2CResult:
		d.scratch = strconv.AppendUint(append(d.scratch[:0], "i2c-"...), m.uint(1), 10)
		if e.name = d.label(d.scratch); number == ftI2CResult {
			e.kind = kernelEnd
		} else if m.uint(2) == 0 { // the first message of a transfer
			e.kind = kernelBegin
		}
	case ftCMAStart:
		d.named(e, kernelBegin, "mm_cma_alloc")
	case ftCMAInfo, ftCMAFinish: // which of them a kernel writes depends on its version
		d.named(e, kernelEnd, "mm_cma_alloc")
	case ftKswapdWake:
		d.named(e, kernelBegin, "kswapd_efficiency")
	case ftKswapdDone:
		d.named(e, kernelEnd, "kswapd_efficiency")
	case ftKprobe:
		switch e.name, e.arg = d.label(m.bytes(1)), e.tid; m.uint(2) {
		case probeEntry:
			e.kind = kernelBegin
		case probeReturn:
			e.kind = kernelEnd
		case probeHit:
			e.kind = kernelInstant
		}
	}
}

func (d *decoder) named(e *event, kind eventKind, name string) {
	d.scratch = append(d.scratch[:0], name...)
	e.kind, e.name = kind, d.label(d.scratch)
}
