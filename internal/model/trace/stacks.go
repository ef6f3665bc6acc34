package trace

import "github.com/capture/capture/internal/model/heap"

type (
	// CallsiteID is a row of Callsites.
	CallsiteID int32
	// FrameID is a row of Frames.
	FrameID int32
	// MappingID is a row of Mappings.
	MappingID int32
	// SampleID is a row of Samples.
	SampleID int32
	// AllocID is a row of Allocations.
	AllocID int32
)

// NoCallsite stands for a missing stack, and for the parent of a root.
const NoCallsite CallsiteID = -1

// Profiles is what the profilers recorded.
type Profiles struct {
	// Samples are those of the Timebase. mixedSamples has all, if there were several Samplers.
	Samples, mixedSamples Table[SampleID, Sample]
	// OffCPU has the stacks at which threads stopped running, each weighted by the time until it ran again.
	OffCPU      Table[SampleID, Sample]
	Allocations Table[AllocID, Allocation]
	// Callsites, Frames and Mappings are indexed by their ids. A callsite comes after its parent.
	Callsites []Callsite
	Frames    []Frame
	Mappings  []Mapping
	// OtherBuilds has, by a mapping's name, a file among the symbols whose build id was another.
	OtherBuilds map[string]string
	// Timebase says what made the CPU profiler take a sample.
	Timebase Timebase
	// Samplers are all the timebases of a Perfetto trace.
	Samplers []Timebase
	// HeapProfiles has an entry for each dump of each heap, and HeapDumps for each Java heap graph.
	// Survey fills these two as well, leaving Process as NoProcess.
	HeapProfiles []HeapProfile
	HeapDumps    []HeapDump
}

// Callsite is a node in the tree of all stacks.
type Callsite struct {
	Parent CallsiteID // or NoCallsite
	Frame  FrameID
	Depth  int32
}

// Frame is a place in the code.
type Frame struct {
	Name    StringID // as recorded, so still mangled; NoString without a symbol
	Mapping MappingID
	RelPC   uint64
	// File and Line are known only from symbols.
	File StringID
	Line int32
	// Descriptor is a Java method's signature, "(I)V", in a Corrected method trace. That has it as the
	// category of the method's slices too.
	Descriptor StringID
}

// Mapping is a library or other code in a process's memory.
type Mapping struct {
	Name                                           string // its path
	BuildID                                        string // in hex
	Start, End, StartOffset, ExactOffset, LoadBias uint64
	// HasFileAddresses says that its frames' addresses are surely those of its symbols.
	HasFileAddresses bool
}

// Sample is one CPU sample.
type Sample struct {
	TS       Nanos
	Thread   ThreadID
	Callsite CallsiteID // innermost, or NoCallsite
	CPU      uint32
	// Mode is "user", "kernel" or the like. UnwindError is NoString if the stack is whole.
	Mode, UnwindError StringID
	// Sampler is its place among the trace's Samplers, if that has any.
	Sampler uint8
	// Session numbers the profilers that wrote the trace.
	Session uint16
	// Weight is its count of the event, if the Timebase IsWeighted.
	Weight int64
}

// Timebase is the event and rate at which CPU samples were taken. One of Frequency and Period is set.
type Timebase struct {
	Name      string // such as "cpu-clock" or "cpu-cycles"; "" if unknown
	Frequency uint64 // samples a second on each CPU
	Period    uint64 // events between samples
	// IsWeighted says that each sample has a count of its own.
	IsWeighted bool
}

const (
	// WallClock is the Timebase of a method trace that has no CPU time.
	WallClock = "wall-clock"
	// DexMapping names the Mapping of a method trace's frames.
	DexMapping = "dex"
)

// CountsTime reports whether the event is a nanosecond.
func (b Timebase) CountsTime() bool {
	return b.Name == "cpu-clock" || b.Name == "task-clock" || b.Name == WallClock
}

// Allocation is what one stack allocated since the previous dump or, if negative, freed.
type Allocation struct {
	TS          Nanos // of the dump
	Count, Size int64
	Process     ProcessID
	Heap        StringID // such as "libc.malloc" or "com.android.art"
	Callsite    CallsiteID
}

// HeapProfile is one dump by heapprofd of one heap.
type HeapProfile struct {
	TS            Nanos
	PID           int32
	Process       ProcessID
	Heap          string
	IntervalBytes uint64
	Samples       int
	FromStartup   bool
	Whole         bool // its last packet is there
	// These say why a profile is missing or ended early.
	RejectedConcurrent, BufferOverran, BufferCorrupted, HitGuardrail, ClientError bool
}

// HeapDump is a dump of a Java heap. One from an hprof file has no time and no process.
type HeapDump struct {
	TS      Nanos
	PID     int32
	Process ProcessID
	Bytes   int64 // its size in the trace
	Whole   bool  // none of its packets is missing
	// Allocated is the size of the heap by the runtime's own count, or 0.
	Allocated int64
	// Graph is nil without HeapTable, and in a Corrected trace unless the dump is whole.
	Graph *heap.Graph
}
