package arttrace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// replay gives each call a slice, and the time between a thread's records a weighted sample.
type replay struct {
	*file
	b       *trace.Builder
	pid     int32
	hasCPU  bool
	library trace.MappingID
	tasks   map[uint16]*thread
	named   map[uint32]names
}

type names struct {
	slice trace.StringID
	frame trace.FrameID
	// descriptor tells overloads apart.
	descriptor trace.CategoryID
}

type thread struct {
	task  *trace.Task
	calls []call
	// open counts the calls of each method, so that a stray exit needs no search.
	open map[uint32]int
	last record
}

type call struct {
	entry record
	slice trace.SliceID
	site  trace.CallsiteID
}

func newReplay(f *file, b *trace.Builder) *replay {
	t, clock := b.Trace, f.facts["clock"]
	p := &replay{file: f, b: b, pid: 1, hasCPU: f.hasBoth || clock == "thread-cpu", tasks: map[uint16]*thread{}, named: map[uint32]names{}}
	p.library = b.Stacks.Mapping(trace.Mapping{Name: trace.DexMapping})
	t.Format, t.CutOff, t.Loss.Overflowed = trace.MethodTraceFormat, f.isCut, f.facts["data-file-overflow"] == "true"
	t.Methods = trace.MethodTracing{IsSampled: f.isSampled(), HasWallTime: f.hasBoth || !p.hasCPU, HasCPUTime: p.hasCPU}
	t.Timebase = trace.Timebase{Name: map[bool]string{true: "cpu-clock", false: trace.WallClock}[p.hasCPU], IsWeighted: true}
	for _, tid := range slices.Sorted(maps.Keys(f.threads)) {
		if f.threads[tid] == "main" {
			p.pid = int32(tid)
			break
		}
	}
	if pid, err := strconv.ParseInt(f.facts["pid"], 10, 32); err == nil && pid > 0 && f.threads[uint16(pid)] != "" {
		p.pid = int32(pid)
	}
	return p
}

func (p *replay) time(r record) trace.Nanos { return p.start + 1000*trace.Nanos(r.wall) }

func (p *replay) run(ctx context.Context) error {
	for i, r := range p.records {
		if i%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		t := p.tasks[r.tid]
		if t == nil {
			tid := int32(r.tid)
			if r.tid == uint16(p.pid) {
				tid = p.pid
			}
			t = &thread{task: p.b.Tasks.ThreadIn(tid, p.pid), open: map[uint32]int{}}
			t.task.Rename(p.b.Intern(p.threads[r.tid]), trace.DeclaredName)
			p.tasks[r.tid] = t
		}
		if p.advance(t, r); r.isEntry {
			p.enter(t, r)
		}
		// An exception may unwind calls without a record of each.
		for open := t.open[r.method]; !r.isEntry && open > 0 && t.open[r.method] == open; {
			p.leave(t, r)
		}
	}
	if len(p.records) == 0 || !p.b.Options.Corrected {
		return nil
	}
	elapsed, _ := strconv.ParseUint(p.facts["elapsed-time-usec"], 10, 32)
	for _, tid := range slices.Sorted(maps.Keys(p.tasks)) {
		t, end := p.tasks[tid], p.tasks[tid].last
		if p.b.Trace.Methods.HasWallTime {
			if end.wall = p.records[len(p.records)-1].wall; !p.isCut && !p.b.Trace.Loss.Overflowed {
				end.wall = max(end.wall, uint32(elapsed))
			}
		}
		for p.advance(t, end); len(t.calls) > 0; {
			p.leave(t, end)
		}
	}
	return nil
}

// advance credits the time since a thread's last record to its stack.
func (p *replay) advance(t *thread, r record) {
	if p.b.Touch(p.time(r)); len(t.calls) > 0 {
		wall, cpu := 1000*int64(r.wall-t.last.wall), 1000*max(0, int64(r.cpu)-int64(t.last.cpu))
		s := trace.Sample{TS: p.time(t.last), Thread: t.task.ID, Callsite: t.calls[len(t.calls)-1].site, Weight: cpu}
		if !p.hasCPU {
			s.Weight = wall
		}
		if s.Weight > 0 && p.b.Options.Corrected {
			p.b.Stacks.Sample(s)
		}
		if s.Weight = wall - s.Weight; s.Weight > 0 && p.b.Options.Corrected {
			p.b.Stacks.OffCPU(s)
		}
	}
	t.last = r
}

func (p *replay) namesOf(id uint32) names {
	n, ok := p.named[id]
	if !ok {
		m := cmp.Or(p.methods[id], method{class: "unknown", name: fmt.Sprintf("method_%#x", id)})
		n.slice = p.b.Intern(strings.ReplaceAll(m.class, "/", ".") + "." + m.name)
		frame := trace.Frame{Name: n.slice, Mapping: p.library}
		if p.b.Options.Corrected {
			frame.Descriptor, n.descriptor = p.b.Intern(m.signature), p.b.Slices.Category([]byte(m.signature))
		} else { // as trace_processor has it
			n.slice, n.descriptor = p.b.Intern(m.class+"."+m.name+": "+m.signature), trace.NoCategory
		}
		n.frame = p.b.Stacks.Frame(frame)
		p.named[id] = n
	}
	return n
}

func (p *replay) enter(t *thread, r record) {
	const deepest = 1024
	n, c := p.namesOf(r.method), call{entry: r, site: trace.NoCallsite}
	if len(t.calls) > 0 {
		c.site = t.calls[len(t.calls)-1].site
	}
	c.slice = p.b.Slices.AddOnThread(p.time(r), trace.Unfinished, t.task, n.slice, n.descriptor)
	if len(t.calls) < deepest {
		c.site = p.b.Stacks.Callsite(c.site, n.frame)
	}
	if c.slice == trace.NoSlice && p.b.Wants(trace.SliceTable) {
		p.b.Skip("calls that are nested over 512 deep", 1)
	}
	t.calls = append(t.calls, c)
	t.open[r.method]++
}

func (p *replay) leave(t *thread, r record) {
	c := t.calls[len(t.calls)-1]
	t.calls = t.calls[:len(t.calls)-1]
	if t.open[c.entry.method]--; c.slice == trace.NoSlice {
		return
	}
	if p.b.Slices.EndOnThread(p.time(r), t.task, trace.NoString, trace.NoCategory); p.hasCPU {
		p.b.Slices.SetThreadDur(c.slice, 1000*max(0, int64(r.cpu)-int64(c.entry.cpu)))
	}
}
