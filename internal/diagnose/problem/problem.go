// Package problem names the losses and absences that a verdict can list.
package problem

// The ids. Scripts depend on them, and the manual's list is made from their comments.
const (
	NoData             = "no_data"              // nothing of substance was recorded (bad)
	NoTrigger          = "no_trigger"           // the config's trigger never fired (bad)
	AppNotFound        = "app_not_found"        // the name is wrong, or the app was not running (bad)
	AppIdle            = "app_idle"             // the app never ran
	AppUnnamed         = "app_unnamed"          // the app's process cannot be told
	AppNoSlices        = "app_no_slices"        // only other processes have slices
	AppNotProfiled     = "app_not_profiled"     // only other processes have stacks
	SourceMissing      = "source_missing"       // a data source wrote nothing
	SourceUnsupported  = "source_unsupported"   // the device lacks a data source
	NoScheduling       = "no_scheduling"        // ftrace gave no context switches
	NoSlices           = "no_slices"            // ftrace gave no slices
	EventsAbsent       = "events_absent"        // wake-up or binder events are absent
	FtraceGap          = "ftrace_gap"           // ftrace has nothing for a time in the middle
	FtraceOverrun      = "ftrace_overrun"       // the kernel's buffer overran
	FtraceUnreadable   = "ftrace_unreadable"    // the device could not decode the kernel's data
	ProbesCrashed      = "probes_crashed"       // ftrace stops long before the capture does
	BufferFull         = "buffer_full"          // a buffer filled, and the end is gone
	RingWrapped        = "ring_wrapped"         // a ring wrapped, and the beginning is gone
	EventOverwritten   = "event_overwritten"    // the ring of `--until` lacks the event, or what led to it
	BufferOverrun      = "buffer_overrun"       // a buffer filled between two writes, which leaves gaps
	MetadataLost       = "metadata_lost"        // the buffer for process names overflowed
	PacketsLost        = "packets_lost"         // data was lost between a source and the service
	FlushFailed        = "flush_failed"         // a source did not hand over its last data
	SamplesLost        = "samples_lost"         // the CPU profiler fell behind
	ProfilerStopped    = "profiler_stopped"     // the CPU profiler reached its memory limit
	HeapOverrun        = "heap_overrun"         // the heap profiler fell behind
	HeapError          = "heap_error"           // the heap profiler failed inside the process
	HeapGuardrail      = "heap_guardrail"       // the heap profiler reached its limit
	HeapRejected       = "heap_rejected"        // another session was profiling the process
	HeapUnfinished     = "heap_unfinished"      // a heap profile lacks its end
	HeapPacketsLost    = "heap_packets_lost"    // part of a heap profile is gone
	HeapDumpUnfinished = "heap_dump_unfinished" // part of a Java heap dump is gone
	FileLimit          = "file_limit"           // the file reached `max_file_size_bytes`
	Interrupted        = "interrupted"          // the capture ended early, as on a reboot
	CutOff             = "cut_off"              // the file lacks its ending
	Damaged            = "damaged"              // bytes do not decode, or the checksum fails
	Joined             = "joined"               // the file holds several recordings, as after `cat`
	Seized             = "seized"               // a bug report took the data
	UnknownClock       = "unknown_clock"        // events are on a clock that cannot be placed
)
