package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// SourceLine is a place in the source code. What is not known of it is zero.
type SourceLine struct {
	Function, File string
	Line           int32
}

// Symbols names native code.
type Symbols interface {
	// Name gives, for each of a library's addresses, the function and then those that it was inlined into.
	// It returns nil without that library, and then the path of any other build of it.
	Name(library Mapping, addresses []uint64) (lines [][]SourceLine, otherBuild string)
}

// codeAddress is an address in a library, which is known by its build id or else by its path.
type codeAddress struct {
	library string
	address uint64
}

// AppNames is a mapping that came with the trace.
type AppNames struct {
	app     string
	mapping *r8.Mapping
}

// covers reports whether code from a file may be the app's.
func (n AppNames) covers(path string) bool {
	return !strings.Contains(path, "data/app/") || strings.Contains(path, n.app)
}

// OriginalName returns a frame's name from before it was obfuscated.
func (t *Trace) OriginalName(frame Frame) string {
	name, path := t.Text(frame.Name), t.Mappings[frame.Mapping].Name
	for _, names := range t.JavaNames {
		if names.covers(path) {
			name = names.mapping.Method(name)
		}
	}
	return name
}

// OriginalGraph returns a heap's graph with the names from before it was obfuscated.
func (t *Trace) OriginalGraph(g *heap.Graph) *heap.Graph {
	for _, names := range t.JavaNames {
		g = g.RestoredIn(names.mapping, names.covers)
	}
	return g
}

// Symbol notes the source of an address, the innermost function first.
func (b *StackBuilder) Symbol(path, buildID string, address uint64, lines []SourceLine) {
	lookup.Put(&b.symbols, codeAddress{cmp.Or(buildID, path), address}, lines)
}

// JavaNames notes an app's original names.
func (b *StackBuilder) JavaNames(app string, mapping *r8.Mapping) {
	b.Trace.JavaNames = append(b.Trace.JavaNames, AppNames{app, mapping})
}

// finish applies the names that came apart from the stacks. trace_processor leaves its frames as they are.
func (b *StackBuilder) finish() {
	if !b.Options.Corrected {
		return
	}
	t := b.Trace
	if len(t.JavaNames) > 0 {
		for i, frame := range t.Frames {
			t.Frames[i].Name = b.Intern(t.OriginalName(frame))
		}
		for i, dump := range t.HeapDumps {
			if dump.Graph != nil {
				t.HeapDumps[i].Graph = t.OriginalGraph(dump.Graph)
			}
		}
		t.JavaNames = nil
	}
	if len(b.symbols) > 0 || b.Options.Symbols != nil {
		b.expand(b.sourceLines())
	}
}

// sourceLines is by FrameID.
func (b *StackBuilder) sourceLines() [][]SourceLine {
	t := b.Trace
	lines := make([][]SourceLine, len(t.Frames))
	// A library is mapped at another place in each process.
	framesOf := map[Mapping][]FrameID{}
	for id, frame := range t.Frames {
		m := t.Mappings[frame.Mapping]
		lines[id] = b.symbols[codeAddress{cmp.Or(m.BuildID, m.Name), frame.RelPC}]
		m.ExactOffset -= min(m.StartOffset, m.ExactOffset) // from the library's start, were it inside an APK
		m.Start, m.End, m.StartOffset = 0, 0, 0
		framesOf[m] = append(framesOf[m], FrameID(id))
	}
	for library, frames := range framesOf {
		if b.Options.Symbols == nil {
			break
		}
		var addresses []uint64
		for _, id := range frames {
			addresses = append(addresses, t.Frames[id].RelPC)
		}
		found, otherBuild := b.Options.Symbols.Name(library, addresses)
		if otherBuild != "" {
			lookup.Put(&t.OtherBuilds, library.Name, otherBuild)
		}
		for i, own := range found {
			if len(own) > 0 {
				lines[frames[i]] = own
			}
		}
	}
	return lines
}

// expand gives each inlined call a frame and a callsite of its own.
func (b *StackBuilder) expand(lines [][]SourceLine) {
	t := b.Trace
	frames, callsites := t.Frames, t.Callsites
	t.Frames, t.Callsites, b.frames, b.callsites = nil, nil, nil, nil
	expanded := make([][]FrameID, len(frames))
	for id, frame := range frames {
		for _, line := range slices.Backward(lines[id]) {
			named := frame
			named.Name, named.File, named.Line = cmp.Or(b.Intern(line.Function), frame.Name), b.Intern(line.File), line.Line
			expanded[id] = append(expanded[id], b.Frame(named))
		}
		if len(lines[id]) == 0 {
			expanded[id] = []FrameID{b.Frame(frame)}
		}
	}
	moved := slices.Repeat([]CallsiteID{NoCallsite}, len(callsites)+1) // by one more than the old id
	for id, site := range callsites {
		moved[id+1] = moved[site.Parent+1]
		for _, frame := range expanded[site.Frame] {
			moved[id+1] = b.Callsite(moved[id+1], frame)
		}
	}
	for _, samples := range []*Table[SampleID, Sample]{&t.Samples, &t.OffCPU} {
		for _, sample := range samples.All() {
			sample.Callsite = moved[sample.Callsite+1]
		}
	}
	for _, allocation := range t.Allocations.All() {
		allocation.Callsite = moved[allocation.Callsite+1]
	}
}
