package profile

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Function is a node of the call graph. As in pprof, frames of one name are one function.
type Function struct {
	Name string
	// Self is the cost of the stacks that end in the function. Total is that of the stacks that
	// hold it, each counted once however deep the function recurses.
	Self, Total Cost
	// Calls is how often it was entered. Only profiles of slices know that.
	Calls Cost

	id        int
	depth     int                  // in the first stack that held it
	files     map[string]int64     // its cost in each file that has code of this name
	lines     map[pprof.Line]int64 // its self cost at each line that is known
	callees   []*edge
	called    bool
	asRoot    Cost // of the stacks that begin with it
	rootCalls Cost
	lastStack int
}

// edge is the calls from one function to another.
type edge struct {
	caller, callee *Function
	// total counts each stack that holds the edge once. entering counts a stack only on the edge
	// that first enters the callee, so that the edges into a function add up to its total.
	total, entering Cost
	calls           Cost
	lastStack       int
}

// file returns the file that holds most of the function's cost.
func (f *Function) file() string {
	best, most := "", int64(-1)
	for file, cost := range f.files {
		if cost > most || cost == most && file < best {
			best, most = file, cost
		}
	}
	return best
}

// Library names the file that holds the function, and counts any others that have one of its name.
func (f *Function) Library() string {
	name := libraryName(f.file())
	for file := range f.files {
		if libraryName(file) != name {
			return fmt.Sprintf("%s +%d", name, len(f.files)-1)
		}
	}
	return name
}

// hottestLine gives the FILE:LINE with most of its self cost, or "".
func (f *Function) hottestLine() (hottest string) {
	most := int64(-1)
	for line, cost := range f.lines {
		if text := fmt.Sprintf("%s:%d", path.Base(line.Function.Filename), line.Line); cost > most || cost == most && text < hottest {
			hottest, most = text, cost
		}
	}
	return hottest
}

func libraryName(file string) string {
	switch {
	case file == "" || file == trace.DexMapping:
		return ""
	case isJITCache(file):
		return "JIT"
	}
	return path.Base(file)
}

// Functions returns the call graph's nodes, by falling self cost, and equals callees first.
func (p *Profile) Functions() []*Function { return p.functionsOf(p.stacks(), nil) }

// callGraph is Functions with their callees, which take far more memory.
func (p *Profile) callGraph() []*Function {
	return p.functionsOf(p.stacks(), map[[2]*Function]*edge{})
}

func (p *Profile) functionsOf(stacks iter.Seq[stack], edges map[[2]*Function]*edge) []*Function {
	g := graph{functions: map[string]*Function{}, places: make([]place, p.locationLimit()), edges: edges}
	for s := range stacks {
		g.add(s)
	}
	for _, at := range g.places {
		if at.entered {
			at.function.files[at.file] += at.cost
		}
	}
	slices.SortFunc(g.list, func(a, b *Function) int {
		return cmp.Or(cmp.Compare(b.Self.size(), a.Self.size()), cmp.Compare(b.Total.size(), a.Total.size()), -byTotal(a, b))
	})
	for i, f := range g.list {
		f.id = i + 1
		slices.SortFunc(f.callees, func(a, b *edge) int {
			return cmp.Or(cmp.Compare(b.total.size(), a.total.size()), cmp.Compare(a.callee.Name, b.callee.Name))
		})
	}
	return g.list
}

// byTotal puts equals in the order of their stack, callers first.
func byTotal(a, b *Function) int {
	return cmp.Or(cmp.Compare(b.Total.size(), a.Total.size()), a.depth-b.depth, cmp.Compare(a.Name, b.Name))
}

type graph struct {
	functions map[string]*Function
	list      []*Function
	places    []place                // by the ID of a location
	edges     map[[2]*Function]*edge // nil if they are not wanted
	stack     int                    // the number of the stack being added, from 1
}

// place is a location, with the cost of the stacks that first entered its function there.
type place struct {
	function *Function
	file     string
	cost     int64
	entered  bool
}

func (g *graph) add(s stack) {
	g.stack++
	var caller *Function
	for depth, frame := range s.frames {
		at := &g.places[frame.ID]
		if at.function == nil {
			at.function, at.file = g.function(frameName(frame)), frameFile(frame)
		}
		f := at.function
		isFirstEntry, isLeaf := f.lastStack != g.stack, depth == len(s.frames)-1
		if isFirstEntry {
			if f.lastStack == 0 {
				f.depth = depth
			}
			f.lastStack = g.stack
			f.Total.add(s.cost)
			at.cost, at.entered = at.cost+s.cost.larger(), true
		}
		var calls Cost
		if isLeaf {
			calls = s.calls
			f.Self.add(s.cost)
			if line := frame.Line[0]; line.Line > 0 {
				lookup.Put(&f.lines, line, f.lines[line]+s.cost.larger())
			}
			f.Calls.add(calls)
		}
		if caller == nil {
			f.asRoot.add(s.cost)
			f.rootCalls.add(calls)
		} else if g.edges != nil {
			e := g.edge(caller, f)
			e.calls.add(calls)
			if e.lastStack != g.stack {
				e.lastStack = g.stack
				e.total.add(s.cost)
			}
			if isFirstEntry {
				e.entering.add(s.cost)
			}
		}
		caller = f
	}
}

func (g *graph) function(name string) *Function {
	f := g.functions[name]
	if f == nil {
		f = &Function{Name: name, files: map[string]int64{}}
		g.functions[name], g.list = f, append(g.list, f)
	}
	return f
}

func (g *graph) edge(caller, callee *Function) *edge {
	key := [2]*Function{caller, callee}
	e := g.edges[key]
	if e == nil {
		e = &edge{caller: caller, callee: callee}
		g.edges[key], caller.callees, callee.called = e, append(caller.callees, e), true
	}
	return e
}

// reaches reports whether c is at least percent of total. What did not change never is.
func (p *Profile) reaches(c, total Cost, percent float64) bool {
	if p.isDifference && c.size() == 0 {
		return percent == 0
	}
	return float64(c.size())*100 >= percent*float64(total.larger())
}

// functionsOver returns the functions whose total reaches percent, and how many did not.
func (p *Profile) functionsOver(all []*Function, percent float64) (kept []*Function, dropped int) {
	count, total := len(all), p.Total()
	kept = slices.DeleteFunc(all, func(f *Function) bool {
		return !p.reaches(f.Total, total, percent) && (!p.isDifference || !p.reaches(f.Self, total, percent))
	})
	return kept, count - len(kept)
}
