// Package trace is a compact model of a trace: threads, slices, thread states, counters and stacks.
// Its Builder follows the import rules of Perfetto's trace_processor, so the two agree row for row.
// It knows no file format: package ingest has those.
//
// Events live in tables of small pointer-free rows, in time order, and refer to each other and to
// interned strings by typed ids. A loaded Trace never changes and is safe for concurrent use. The
// rows and lists that it hands out are its own: do not modify them.
package trace

import "github.com/capture/capture/internal/model/dump"

// Nanos is a time on the trace's clock, or a duration, in nanoseconds.
type Nanos = int64

// Unfinished is the duration of a slice, state or run whose end the trace does not hold.
const Unfinished Nanos = -1

// Trace is the contents of one trace file.
type Trace struct {
	// Span is Perfetto's trace_bounds, whichever tables were loaded. Survey gives an estimate: the
	// first and last event's time.
	Span Span
	// Excerpt, if not nil, is the only part for which scheduling, threads' slices and samples were loaded. Span ends with it.
	Excerpt *Span

	// Threads and Processes are indexed by their ids. A survey has only the idle task.
	Threads   []Thread
	Processes []Process
	// Tracks holds both slice and counter tracks, indexed by id.
	Tracks []Track

	Slices   SliceRows
	States   StateRows
	Sched    Table[SchedID, Sched]
	Counters Table[CounterID, Counter]
	// Binder is in the order of the calls' client slices.
	Binder Table[BinderID, BinderCall]
	// Timeline is in the order of the frames' slices.
	Timeline Table[TimelineID, TimelineFrame]
	Logs     Table[LogID, Log]
	Kills    []LowMemoryKill
	// Flows are those of track events. They come with ArgTable.
	Flows []Flow
	Atoms []Atom
	Raw   RawEvents
	// These are only for SQL. Figures come with FigureTable.
	TrackArguments   map[TrackID]TrackArguments
	CounterArguments []CounterArgument
	Figures          Figures
	Listings         [listingKinds][]Listing
	// JavaNames are the mappings that came with a trace that is not Corrected, and so has not applied them.
	JavaNames []AppNames
	// FromMonotonic puts a time of CLOCK_MONOTONIC on the trace's clock. It is nil if the trace does not say how.
	FromMonotonic func(Nanos) Nanos
	// ToMonotonic and ToRealtime are the other way round, and likewise nil. A Corrected trace has neither.
	ToMonotonic, ToRealtime func(Nanos) Nanos

	Profiles
	// Dumps are those of the file, and with DumpTable those that lie beside a trace.
	Dumps dump.Set

	// The rest is filled by Survey too.
	Format   Format
	Methods  MethodTracing
	Device   Device
	Packages []Package
	// Config is the TraceConfig message that the service echoed, or nil.
	Config []byte
	// Setup is the part of Config that explains what the trace holds.
	Setup Setup
	UUID  string
	// Simulated reports that the trace came from capture's simulator.
	Simulated bool
	// CutOff reports that the file ends in the middle of its data. All before the cut was read.
	CutOff   bool
	Contents Contents
	Loss     Loss

	strings stringTable
	index   index
}

// Tables is a set of the Trace's large tables.
type Tables uint

// The tables that are filled only on request.
const (
	SliceTable Tables = 1 << iota // with Binder and Timeline
	StateTable
	SchedTable
	CounterTable
	LogTable
	// BulkCounters is most of Counters: the CPUs' idle states, and the counters of all but a few markers.
	BulkCounters
	StackTables // Samples and Allocations
	ArgTable    // the arguments of slices
	HeapTable   // the graphs of HeapDumps
	DumpTable
	RawTable
	FigureTable

	// AllTables leaves out RawTable and FigureTable, which only SQL reads.
	AllTables = SliceTable | StateTable | SchedTable | CounterTable | LogTable | BulkCounters | StackTables | ArgTable | HeapTable | DumpTable
)

// SpanOf returns the time that a row covers. An unfinished one lasts to the end of the trace.
func (t *Trace) SpanOf(ts, dur Nanos) Span {
	if dur == Unfinished {
		return Span{ts, max(ts, t.Span.End)}
	}
	return Span{ts, ts + dur}
}
