package trace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace/lookup"
	"github.com/capture/capture/until"
)

// Format is a kind of file, as a sentence names it.
type Format string

// The formats.
const (
	PerfettoFormat    Format = ""
	HeapDumpFormat    Format = "heap dump"
	SimpleperfFormat  Format = "simpleperf recording"
	MethodTraceFormat Format = "method trace"
	SystraceFormat    Format = "systrace"
	JSONFormat        Format = "JSON trace"
	StackDumpFormat   Format = "stack dump"
	BugReportFormat   Format = "bug report"
	LogcatFormat      Format = "logcat"
)

// IsDump reports whether the format has only Dumps: moments, with no events between them.
func (f Format) IsDump() bool {
	return f == StackDumpFormat || f == BugReportFormat || f == LogcatFormat
}

// IsOneApp reports whether all that the format holds is one app's, which it need not name.
func (f Format) IsOneApp() bool {
	return f == HeapDumpFormat || f == MethodTraceFormat || f == JSONFormat
}

// IsSystemTrace reports whether the format may hold all that a device did.
func (f Format) IsSystemTrace() bool { return f == PerfettoFormat || f == SystraceFormat }

// MethodTracing says how a method trace was made.
type MethodTracing struct{ IsSampled, HasWallTime, HasCPUTime bool }

// Device describes where a trace was recorded. What the trace does not say is zero.
type Device struct {
	Fingerprint, Manufacturer, SoC string
	SDK                            int // from the fingerprint if not stated
	System, KernelRelease, Machine string
	PerfettoVersion                string
	CPUs                           int
}

// IsUserBuild reports a production build, which closes much to tracing.
func (d Device) IsUserBuild() bool { return strings.Contains(d.Fingerprint, ":user/") }

// IsDebugBuild reports a userdebug or an eng build. Without a fingerprint a build is of neither kind.
func (d Device) IsDebugBuild() bool {
	return strings.Contains(d.Fingerprint, ":userdebug/") || strings.Contains(d.Fingerprint, ":eng/")
}

// Package is an installed app.
type Package struct {
	Name                    string
	UID                     int32
	VersionCode             int64
	Debuggable, Profileable bool
}

// Setup is what a trace's config asked for.
type Setup struct {
	// Sources names the data sources, each once.
	Sources []string
	// Apps names the apps given to atrace and the profilers, each once, without wildcards.
	Apps []string
	// AtraceApps, AtraceCategories and FtraceEvents are as written in the config.
	AtraceApps, AtraceCategories, FtraceEvents []string
	// Targets has the command lines given to each profiling source.
	Targets map[string][]string
	// SamplesStacks says that the CPU profiler was to record call stacks, and not only counts.
	SamplesStacks bool
	Buffers       []BufferSetup
	// Streams says that the service wrote to the file while it recorded.
	Streams      bool
	Duration     Nanos
	MaxFileBytes int64
	Triggers     []string
	// Optional are the sources that were added as a help, and whose failure is no fault.
	Optional []string
	// AwaitsEvent says that the buffers were rings, kept until an event.
	AwaitsEvent bool
}

// HasEvent reports whether the config turns on an ftrace event, such as "sched/sched_switch", by its
// name or by its group.
func (s *Setup) HasEvent(event string) bool {
	return slices.ContainsFunc(s.FtraceEvents, func(asked string) bool {
		return asked == event || asked == path.Base(event) || asked == path.Dir(event)+"/*"
	})
}

// BufferSetup is one of the service's buffers.
type BufferSetup struct {
	Bytes   int64
	Discard bool     // it keeps the oldest data; otherwise it is a ring
	Sources []string // those that write to it
}

// EventKinds is a set of the commonest ftrace events.
type EventKinds uint64

// The kinds of event.
const (
	Wakings EventKinds = 1 << iota
	Wakeups
	BlockedReasons
	IdleStates
	BinderTransactions
	BinderReceipts
	EndMarks // atrace's "E"
	WakeupSources
)

// Contents says what a trace holds, without the events themselves.
type Contents struct {
	// FileBytes is the size of the packets as perfetto wrote them, and Bytes their size uncompressed.
	FileBytes, Bytes int64
	// Records counts what each data source wrote, by its name, such as "linux.ftrace". Statistics,
	// descriptors and other metadata do not count.
	Records map[string]int64
	// These count three kinds of ftrace event: sched_switch, atrace's text, and those that only say
	// when tasks begin, end and change their names.
	Switches, Markers, TaskEvents int64
	Events                        EventKinds
	// Sleeps and Blocks count the switches away from a thread in the states S and D.
	Sleeps, Blocks int64
	// BinderRuns counts the switches to a thread of a binder pool.
	BinderRuns int64
	// ProcessPolls counts the records of linux.process_stats that are memory figures, not names.
	ProcessPolls int64
	// UnknownPackets counts what producers wrote in forms that are not read, and ForeignPackets what
	// came from other machines, such as a virtual machine's guests.
	UnknownPackets, ForeignPackets int64
	// Skipped counts what the reader passed over, by a plural noun for it.
	Skipped map[string]int64
	// Unread is what of that, and of what it read only in part, SQL's tables lack. A Corrected trace need not have it.
	Unread []Unread
	// CPUs is one more than the highest that ftrace names.
	CPUs int
	// Span runs from the first record's time to the last's.
	Span Span
	// Processes has what was seen of each pid, in order of pid.
	Processes []ProcessSigns
	// Launched names the packages that system_server's slices report as launched.
	Launched []string
	// Triggers names those that fired.
	Triggers []string
	// Event ended a capture that waited for one. It is nil if none came.
	Event *until.Event
	// Sessions counts the recordings in the file, as far as it shows. More than one were joined.
	Sessions int
	// ClockReadings are those of the service, in the order of the file.
	ClockReadings []ClockReading
	// Started and Disabled are when the service began and ended the session, or 0.
	Started, Disabled Nanos
	// AllStarted is when every source had started, or 0.
	AllStarted Nanos
	// FromService says that the file was written by a tracing service, not put together by a tool.
	FromService bool
	// LastFlush is when the service last asked the sources for their data, or 0.
	LastFlush Nanos
}

// ClockReading says for how long the device had been suspended since it booted, at a time on the boot clock.
// Realtime is the wall clock then, or 0.
type ClockReading struct{ TS, Suspended, Realtime Nanos }

// Skip adds to Skipped.
func (c *Contents) Skip(what string, count int64) {
	if count > 0 {
		lookup.Put(&c.Skipped, what, c.Skipped[what]+count)
	}
}

// Process returns what was seen of a pid, or nil.
func (c *Contents) Process(pid int32) *ProcessSigns {
	i, found := slices.BinarySearchFunc(c.Processes, pid, func(p ProcessSigns, pid int32) int { return cmp.Compare(p.PID, pid) })
	if !found {
		return nil
	}
	return &c.Processes[i]
}

// ProcessSigns is the evidence that a process existed and ran.
type ProcessSigns struct {
	PID int32
	UID int32 // or NoUID
	// Names has each command line that the pid had. Comm is its main thread's last name in ftrace,
	// which the kernel cuts to 15 bytes.
	Names []string
	Comm  string
	// Window is the package whose activity the process drew, by the frame timeline's layers.
	Window string
	// Markers counts atrace and track events, Runs its threads' times on a CPU, Samples its CPU
	// samples, Stacks those with a call stack, and Frames its entries in the frame timeline.
	Markers, Runs, Samples, Stacks, Frames int64
}

// Loss is what a trace says about data that is not in it.
type Loss struct {
	Buffers []BufferStats
	// CountedUntil is when the service wrote these figures. A streamed trace may go on after that.
	CountedUntil Nanos
	// FlushesFailed counts flushes that a producer did not answer in time.
	FlushesFailed    uint64
	FinalFlushFailed bool
	// SequenceGaps counts the places, after its first packet, where a writer's packets are missing.
	SequenceGaps int
	// KernelEvents counts the ftrace events that the kernel overwrote or dropped. KernelGaps counts
	// the bundles that follow such a loss, and KernelGapSpan runs from the first gap to the last.
	KernelEvents  uint64
	KernelGaps    int
	KernelGapSpan Span
	// Ftrace is the time for which every CPU's ftrace data is present, as far as its two ends show.
	// FtraceFirst and FtraceLast are the times of the first and last event on any CPU.
	Ftrace                  Span
	FtraceFirst, FtraceLast Nanos
	Gaps                    []Gap
	// FtraceStarted and FtraceEnded report the statistics that traced_probes writes at each end.
	FtraceStarted, FtraceEnded bool
	FtraceParseErrors          int
	// AtraceErrors, UnknownEvents and FailedEvents are trouble in setting up ftrace.
	AtraceErrors                string
	UnknownEvents, FailedEvents []string
	// SamplesLost counts CPU samples that the kernel dropped, and SamplesSkipped those whose stack
	// was dropped because the unwinder fell behind.
	SamplesLost, SamplesSkipped uint64
	SampleGapSpan               Span // from the first such loss to the last
	ProfilerStopped             bool // by its guardrail
	// HeapPacketsLost counts gaps in heapprofd's output.
	HeapPacketsLost int
	LogsFailed      uint64
	// Unplaced counts ftrace events and log lines dropped because their clock is unknown.
	Unplaced int64
	// Unsorted counts what was dropped in sorting, as trace_processor drops it: events written long
	// after their time, and packets on a clock that stayed unknown. Survey leaves it 0.
	Unsorted int64
	// Damaged counts packets that could not be decoded and were skipped.
	Damaged int
	// InvalidAt is the byte, from 1, after which a JSON trace breaks the grammar, or 0. The rest was not read.
	InvalidAt int64
	// Corrupt reports that the file failed its checksum, so that anything read from it may be wrong.
	Corrupt bool
	// Overflowed reports that a method trace filled its buffer.
	Overflowed bool
	// SeizedForBugreport reports that a bug report took the trace's data.
	SeizedForBugreport bool
}

// Gap is a time in the middle of a trace for which it has no ftrace event, although some happened.
type Gap struct {
	Span
	// Restarted says that another traced_probes wrote what follows.
	Restarted bool
}

// BufferStats is the fate of the data in one of the service's buffers.
type BufferStats struct {
	Size, BytesWritten, BytesOverwritten     uint64
	ChunksOverwritten, ChunksDiscarded       uint64
	PatchesFailed, ABIViolations, WriterLoss uint64
}
