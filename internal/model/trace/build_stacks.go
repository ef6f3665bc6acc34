package trace

import (
	"github.com/capture/capture/internal/model/trace/lookup"
)

// StackBuilder adds what profilers recorded. It gives equal mappings, frames and callsites one id.
type StackBuilder struct {
	*common
	mappings  map[Mapping]MappingID
	frames    map[Frame]FrameID
	callsites map[Callsite]CallsiteID
	symbols   map[codeAddress][]SourceLine
}

// Mapping returns the id of a mapping.
func (b *StackBuilder) Mapping(m Mapping) MappingID { return idOf(&b.mappings, &b.Trace.Mappings, m) }

// Frame returns the id of a frame.
func (b *StackBuilder) Frame(f Frame) FrameID { return idOf(&b.frames, &b.Trace.Frames, f) }

// Callsite returns the id of a call from parent, which is NoCallsite at the root.
func (b *StackBuilder) Callsite(parent CallsiteID, frame FrameID) CallsiteID {
	site, all := Callsite{Parent: parent, Frame: frame}, &b.Trace.Callsites
	if parent != NoCallsite {
		site.Depth = (*all)[parent].Depth + 1
	}
	// Most callsites are the rest of a new stack. Each of those follows its parent, and needs no place in the map.
	if int(parent)+1 == len(*all) {
		*all = append(*all, site)
	}
	if (*all)[parent+1] == site {
		return parent + 1
	}
	return idOf(&b.callsites, all, site)
}

// idOf returns the id of a row, adding the row if it is new.
func idOf[Row comparable, ID ~int32](ids *map[Row]ID, rows *[]Row, row Row) ID {
	id, ok := (*ids)[row]
	if !ok {
		id = ID(len(*rows))
		*rows = append(*rows, row)
		lookup.Put(ids, row, id)
	}
	return id
}

// Sample adds a CPU sample.
func (b *StackBuilder) Sample(s Sample) { b.addSample(&b.Trace.Samples, s) }

// OffCPU adds a time for which a thread did not run. A Weight of 0 says that its end is not known.
func (b *StackBuilder) OffCPU(s Sample) {
	b.Touch(s.TS + s.Weight)
	b.addSample(&b.Trace.OffCPU, s)
}

func (b *StackBuilder) addSample(samples *Table[SampleID, Sample], s Sample) {
	b.Touch(s.TS)
	if b.Wants(StackTables) {
		_, row := samples.add()
		*row = s
	}
}

// Allocate adds what a stack allocated or freed, unless that is nothing.
func (b *StackBuilder) Allocate(a Allocation) {
	if a.Count == 0 && a.Size == 0 {
		return
	}
	b.Touch(a.TS)
	if b.Wants(StackTables) {
		_, row := b.Trace.Allocations.add()
		*row = a
	}
}
