package perfetto

import (
	"github.com/capture/capture/internal/model/trace"
)

// printEvent is the number of "print", which is most of a trace and has its own path.
const printEvent = 3

var (
	gpuFrequencyKind   = trace.CounterKind(trace.GPUFrequencyTrack, trace.GPUScope, "kHz")
	clockFrequencyKind = globalCounter("clock_frequency")
	clockStateKind     = globalCounter("clock_state")
)

func globalCounter(trackType string) *trace.TrackKind {
	return trace.CounterKind(trackType, trace.GlobalScope, "")
}

// ftraceEvents says how to read each event, by its field's number in FtraceEvent. Within a row,
// numbers are those of the event's own fields. An event without a row counts only towards the
// trace's bounds.
var ftraceEvents = [...]ftraceRow{
	// Scheduling and tasks.
	4:   {name: "sched_switch", decode: decodeSwitch, inSurvey: true},
	17:  {name: "sched_wakeup", decode: packed{kind: wakeup, arg: 2}.decode, kind: trace.Wakeups},
	18:  {name: "sched_blocked_reason", decode: decodeBlockedReason, kind: trace.BlockedReasons},
	20:  {name: "sched_waking", decode: decodeWaking, kind: trace.Wakings},
	45:  {name: "block_rq_issue", decode: packed{kind: diskRequest}.decode},
	235: {name: "task_newtask", decode: decodeNewTask, inSurvey: true},
	236: {name: "task_rename", decode: decodeRename, inSurvey: true},
	238: {name: "sched_process_exit", decode: packed{kind: exitTask}.decode, inSurvey: true},
	240: {name: "sched_process_free", decode: packed{kind: freeTask, arg: 2}.decode, inSurvey: true},
	324: instant{name: "signal_deliver"}.row("signal_deliver"),
	325: instant{name: "signal_generate", thread: 4}.row("signal_generate"),
	329: {name: "sys_enter", decode: packed{kind: syscallEnter, arg: 1}.decode},
	330: {name: "sys_exit", decode: packed{kind: syscallExit, arg: 1}.decode},

	// Binder.
	50:  {name: "binder_transaction", decode: decodeTransaction, kind: trace.BinderTransactions},
	51:  {name: "binder_transaction_received", decode: packed{kind: binderReceive, arg: 1}.decode, kind: trace.BinderReceipts},
	53:  {name: "binder_lock", decode: packed{kind: binderLock, flag: uint8(trace.AwaitingLock)}.decode},
	54:  {name: "binder_locked", decode: packed{kind: binderLock, flag: uint8(trace.HoldingLock)}.decode},
	55:  {name: "binder_unlock", decode: packed{kind: binderLock, flag: uint8(trace.Unlocked)}.decode},
	485: {name: "binder_command", decode: packed{kind: binderCommand, arg: 1}.decode},
	486: {name: "binder_return", decode: packed{kind: binderReturn, arg: 1}.decode},

	// Clocks, power and heat.
	11:  {name: "cpu_frequency", decode: cpuCounter(cpuFrequency)},
	12:  {name: "cpu_frequency_limits", decode: decodeCPULimits},
	13:  {name: "cpu_idle", decode: cpuCounter(cpuIdle), kind: trace.IdleStates},
	14:  counter{track: clockStateKind, subject: 1, name: " State", value: 2}.row("clock_enable"),
	15:  counter{track: clockStateKind, subject: 1, name: " State", value: 2}.row("clock_disable"),
	16:  counter{track: clockFrequencyKind, subject: 1, name: " Frequency", value: 2}.row("clock_set_rate"),
	113: {name: "suspend_resume", decode: decodeSuspend},
	332: counter{track: gpuFrequencyKind, name: "gpufreq", owner: 1, value: 2}.row("gpu_frequency"),
	341: counter{track: globalCounter(trace.ThermalTrack), subject: 4, name: " Temperature", value: 2, isInt32: true}.row("thermal_temperature"),
	342: counter{track: globalCounter(trace.CoolingTrack), subject: 2, name: " Cooling Device", value: 1}.row("cdev_update"),
	404: wakeupSourceRow("wakeup_source_activate", true),
	405: wakeupSourceRow("wakeup_source_deactivate", false),
	481: {name: "suspend_resume_minimal", decode: decodeMinimalSuspend},
	488: {name: "gpu_work_period", decode: decodeGPUWork, inSurvey: true},
	509: counter{track: gpuFrequencyKind, name: "gpufreq", owner: 2, value: 1, scale: 1000}.row("kgsl_gpu_frequency"),

	// Memory.
	35:  {name: "lowmemory_kill", decode: packed{kind: kernelKill, arg: 2}.decode},
	46:  begins("mm_vmscan_direct_reclaim_begin", "mm_vmscan_direct_reclaim"),
	47:  ends("mm_vmscan_direct_reclaim_end", anySlice),
	313: {name: "rss_stat", decode: decodeRSS},
	326: {name: "oom_score_adj_update", decode: packed{kind: oomScore, arg: 3, aux: 2}.decode},
	334: instant{name: "mem.oom_kill", thread: 1}.row("mark_victim"),
	335: counter{track: globalCounter("ion"), name: "mem.ion", value: 3}.row("ion_stat"),
	340: {name: "gpu_mem_total", decode: decodeGPUMemory},
	351: counter{track: globalCounter("android_dma_heap"), name: "mem.dma_heap", value: 3}.row("dma_heap_stat"),
	359: {name: "rss_stat_throttled", decode: decodeThrottledRSS},
	443: begins("mm_shrink_slab_start", "mm_vmscan_shrink_slab"),
	444: ends("mm_shrink_slab_end", anySlice),
	465: begins("cma_alloc_start", "mm_cma_alloc"),
	466: ends("cma_alloc_info", "mm_cma_alloc"), // a kernel writes this one or cma_alloc_finish
	538: begins("mm_vmscan_kswapd_wake", "kswapd_efficiency"),
	539: ends("mm_vmscan_kswapd_sleep", "kswapd_efficiency"),
	576: ends("cma_alloc_finish", "mm_cma_alloc"),

	// The kernel's other work.
	27:  {name: "i2c_read", decode: decodeI2CMessage},
	28:  {name: "i2c_write", decode: decodeI2CMessage},
	29:  {name: "i2c_result", decode: decodeI2CResult},
	57:  {name: "workqueue_execute_end", decode: decodeWorkEnd},
	58:  {name: "workqueue_execute_start", decode: decodeWorkStart},
	338: {name: "scm_call_start", decode: decodeSecureCall},
	339: ends("scm_call_end", anySlice),
	417: begins("dma_fence_wait_start", "dma_fence_wait"),
	418: ends("dma_fence_wait_end", anySlice),
	542: {name: "kprobe_event", decode: decodeProbe},

	// Drivers' own atrace markers.
	80:  driverMarker{pid: 1, name: 2, begins: 3}.row("tracing_mark_write"),
	331: driverMarker{letterBits: 1, name: 2, pid: 3, value: 4, isInt64: true}.row("zero"),
	333: driverMarker{pid: 1, name: 2, letter: 3, value: 4, begins: 5}.row("sde_tracing_mark_write"),
	348: driverMarker{pid: 1, name: 4, letter: 5, value: 6, pidOnlyForCounters: true}.row("dpu_tracing_mark_write"),
	349: driverMarker{pid: 1, name: 4, letter: 5, value: 6}.row("g2d_tracing_mark_write"),
	350: driverMarker{name: 1, pid: 2, letter: 3, value: 4}.row("mali_tracing_mark_write"),
	467: driverMarker{letter: 2, pid: 3, name: 4, value: 5, isInt64: true}.row("lwis_tracing_mark_write"),
	484: driverMarker{pid: 1, name: 2, letter: 4, value: 5}.row("samsung_tracing_mark_write"),
	490: driverMarker{pid: 1, name: 4, letter: 5, value: 6}.row("panel_write_generic"),
}
