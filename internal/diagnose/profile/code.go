package profile

import (
	"fmt"
	"math"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"

	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// namer turns recorded frames into the names that people know.
type namer struct {
	mapping *r8.Mapping
	// fullNames keeps C++ parameters and template arguments.
	fullNames bool
}

// name returns a frame's demangled or restored symbol or, without one, its library and offset.
func (n namer) name(t *trace.Trace, frame trace.Frame) string {
	symbol := t.Text(frame.Name)
	if strings.TrimSpace(symbol) == "" {
		library := libraryName(mappingOf(t, frame).Name)
		if library == "" || library == "/" {
			library = "unknown"
		}
		return fmt.Sprintf("%s+%#x", library, frame.RelPC)
	}
	// A short symbol can expand without bound, so the result is cut at 2^12 bytes.
	options := []demangle.Option{demangle.MaxLength(12)}
	if !n.fullNames {
		options = append(options, demangle.NoParams, demangle.NoEnclosingParams, demangle.NoTemplateParams)
	}
	if demangled, err := demangle.ToString(symbol, options...); err == nil && demangled != "" {
		return demangled
	}
	return n.mapping.Overload(symbol, t.Text(frame.Descriptor))
}

func mappingOf(t *trace.Trace, frame trace.Frame) trace.Mapping {
	if frame.Mapping < 0 || int(frame.Mapping) >= len(t.Mappings) {
		return trace.Mapping{}
	}
	return t.Mappings[frame.Mapping]
}

// code fills a profile's tables of locations, functions and mappings, as samples need them.
type code struct {
	t         *trace.Trace
	data      *pprof.Profile
	namer     namer
	frames    []*pprof.Location // by FrameID
	mappings  map[library]*pprof.Mapping
	symbols   map[[3]trace.StringID]*pprof.Function // by name, descriptor and file
	unnamed   map[*pprof.Location]bool
	invented  map[string]*pprof.Location
	functions map[string]*pprof.Function // those without a symbol
}

func newCode(t *trace.Trace, data *pprof.Profile, namer namer) *code {
	return &code{
		t: t, data: data, namer: namer, frames: make([]*pprof.Location, len(t.Frames)),
		mappings: map[library]*pprof.Mapping{}, symbols: map[[3]trace.StringID]*pprof.Function{},
		unnamed:  map[*pprof.Location]bool{},
		invented: map[string]*pprof.Location{}, functions: map[string]*pprof.Function{},
	}
}

// stack returns the frames from a callsite outwards.
func (c *code) stack(innermost trace.CallsiteID) []*pprof.Location {
	const groupingFrames = 2
	frames := make([]*pprof.Location, 0, c.t.Callsites[innermost].Depth+1+groupingFrames)
	for id := innermost; id != trace.NoCallsite; id = c.t.Callsites[id].Parent {
		frames = append(frames, c.frame(c.t.Callsites[id].Frame))
	}
	return frames
}

func (c *code) frame(id trace.FrameID) *pprof.Location {
	if c.frames[id] != nil {
		return c.frames[id]
	}
	frame := c.t.Frames[id]
	location := newLocation(c.data, c.function(frame))
	location.Mapping, location.Address = c.mapping(frame), frame.RelPC
	// pprof looks for symbols, by build id, in the mappings that say they lack some.
	location.Mapping.HasFunctions = location.Mapping.HasFunctions && frame.Name != trace.NoString
	if location.Line[0].Line = int64(frame.Line); frame.Name == trace.NoString && (strings.Contains(location.Mapping.File, ".so") || location.Mapping.BuildID != "") {
		c.unnamed[location] = true
	}
	c.frames[id] = location
	return location
}

// named returns a frame that is not code: a slice.
func (c *code) named(name string) *pprof.Location {
	if c.invented[name] == nil {
		c.invented[name] = newLocation(c.data, newFunction(c.data, name, ""))
	}
	return c.invented[name]
}

func (c *code) function(frame trace.Frame) *pprof.Function {
	if frame.Name == trace.NoString {
		name := c.namer.name(c.t, frame)
		if c.functions[name] == nil {
			c.functions[name] = newFunction(c.data, name, "")
		}
		return c.functions[name]
	}
	key := [3]trace.StringID{frame.Name, frame.Descriptor, frame.File}
	if c.symbols[key] == nil {
		c.symbols[key] = newFunction(c.data, c.namer.name(c.t, frame), c.t.Text(frame.Name))
		c.symbols[key].Filename = c.t.Text(frame.File)
	}
	return c.symbols[key]
}

func newFunction(data *pprof.Profile, name, symbol string) *pprof.Function {
	if symbol == name {
		symbol = "" // or pprof takes the name for mangled C++, and cuts "<init>" out of it
	}
	f := &pprof.Function{ID: uint64(len(data.Function) + 1), Name: name, SystemName: symbol}
	data.Function = append(data.Function, f)
	return f
}

func newLocation(data *pprof.Profile, f *pprof.Function) *pprof.Location {
	l := &pprof.Location{ID: uint64(len(data.Location) + 1), Line: []pprof.Line{{Function: f}}}
	data.Location = append(data.Location, l)
	return l
}

// mapping returns a frame's library as if it lay at address 0. A frame's rel_pc is already an
// address in the ELF file's own terms, and for such a mapping pprof takes it as it is. The real
// place differs between processes, and older traces do not give all of it.
func (c *code) mapping(frame trace.Frame) *pprof.Mapping {
	m := mappingOf(c.t, frame)
	key := library{m.Name, m.BuildID}
	if c.mappings[key] == nil {
		c.mappings[key] = &pprof.Mapping{
			ID: uint64(len(c.data.Mapping) + 1), File: m.Name, BuildID: m.BuildID, Limit: math.MaxUint64, HasFunctions: true,
		}
		c.data.Mapping = append(c.data.Mapping, c.mappings[key])
	}
	return c.mappings[key]
}

type library struct{ path, buildID string }
