package profile

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/safetext"
)

// writeCallgrind writes the format of Valgrind's Callgrind, which KCachegrind reads. Its counters
// are unsigned, so a difference has two events, the new one and the base.
func (p *Profile) writeCallgrind(w *bufio.Writer) {
	fmt.Fprint(w, "# callgrind format\nversion: 1\ncreator: capture\n")
	for _, line := range p.Heading() {
		fmt.Fprintln(w, "desc: Profile:", safetext.Line(line))
	}
	events := p.unitName()
	if p.Unit() == UnitNanoseconds {
		events = "ns"
	}
	if p.isDifference {
		events += " base_" + events
	}
	c := callgrindWriter{w, p, map[string]map[string]int{"ob": {}, "fl": {}, "fn": {}}}
	fmt.Fprintf(w, "positions: line\nevents: %s\nsummary: %s\n", events, c.counters(p.Total()))
	for _, f := range withCommonRoot(p.callGraph()) {
		c.function(f)
	}
}

// withCommonRoot adds a caller of every stack's first frame where some function both begins
// stacks and is called. Readers take the total of a called function from its callers alone.
func withCommonRoot(functions []*Function) []*Function {
	if !slices.ContainsFunc(functions, func(f *Function) bool { return f.called && f.asRoot != Cost{} }) {
		return functions
	}
	root := &Function{Name: "(all)"}
	for _, f := range functions {
		if f.asRoot != (Cost{}) || f.rootCalls != (Cost{}) {
			root.callees = append(root.callees, &edge{callee: f, total: f.asRoot, entering: f.asRoot, calls: f.rootCalls})
		}
	}
	return append(functions, root)
}

type callgrindWriter struct {
	w       *bufio.Writer
	profile *Profile
	aliases map[string]map[string]int // for each kind of name
}

func (c callgrindWriter) function(f *Function) {
	fmt.Fprintln(c.w)
	c.position("", f)
	fmt.Fprintln(c.w, "0", c.counters(f.Self))
	for _, e := range f.callees {
		c.position("c", e.callee)
		// A reader takes the cost after "calls=0" for the caller's own.
		count := e.calls.Value
		if !c.profile.countsCalls() && c.profile.Unit() == UnitCount {
			count = e.total.Value
		}
		fmt.Fprintf(c.w, "calls=%d 0\n0 %s\n", max(count, 1), c.counters(e.entering))
	}
}

func (c callgrindWriter) position(prefix string, f *Function) {
	c.name(prefix, "ob", cmp.Or(f.file(), "???"))
	c.name(prefix, "fl", "???")
	c.name(prefix, "fn", f.Name)
}

// name always writes an alias, so that a name that begins like one, "(1) x", stays whole.
func (c callgrindWriter) name(prefix, kind, name string) {
	ids := c.aliases[kind]
	key := prefix + kind
	if key == "cfl" {
		key = "cfi"
	}
	if id, ok := ids[name]; ok {
		fmt.Fprintf(c.w, "%s=(%d)\n", key, id)
		return
	}
	ids[name] = len(ids) + 1
	fmt.Fprintf(c.w, "%s=(%d) %s\n", key, ids[name], safetext.Line(name))
}

func (c callgrindWriter) counters(cost Cost) string {
	if c.profile.isDifference {
		return fmt.Sprint(cost.Value, cost.Base)
	}
	return fmt.Sprint(cost.Value)
}
