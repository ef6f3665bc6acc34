package perfetto

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// inventory counts what a trace holds, in file order. Its memory depends on the number of thread ids,
// not of events.
type inventory struct {
	trace            *trace.Trace
	clocks           *clocks
	span, sampleGaps extent
	places           lookup.IDMap // one more than a tid's place in tasks
	tasks            []task
	packages         map[string]bool
	events           int64 // of ftrace
	openHeapDumps    map[graphKey]*openDump
	lastHeapDump     *openDump
	sessions         sessions
}

// task is what was seen of one thread id. The counts in signs are those of the thread itself, or
// were addressed to it as a process.
type task struct {
	signs   trace.ProcessSigns
	process int32 // its pid, or 0 if unknown
	creator int32 // the thread that cloned it within a process, or 0
}

func newInventory(t *trace.Trace, clocks *clocks) *inventory {
	t.Contents.Records = map[string]int64{}
	return &inventory{trace: t, clocks: clocks, packages: map[string]bool{}}
}

func (c *inventory) task(tid int32) *task {
	if place := c.places.Get(tid); place != 0 {
		return &c.tasks[place-1]
	}
	return c.newTask(tid)
}

func (c *inventory) newTask(tid int32) *task {
	c.tasks = append(c.tasks, task{signs: trace.ProcessSigns{PID: tid, UID: trace.NoUID}})
	c.places.Set(tid, int32(len(c.tasks)))
	return &c.tasks[len(c.tasks)-1]
}

func (c *inventory) process(pid int32) *trace.ProcessSigns {
	t := c.task(pid)
	t.process = pid
	return &t.signs
}

func (c *inventory) countFtrace(events []event, names []string) {
	contents := &c.trace.Contents
	c.events += int64(len(events))
	for i := range events {
		switch e := &events[i]; e.kind {
		case extension, rawFtrace, standIn:
			c.events--
		case markerRun:
			c.events, contents.Markers = c.events+int64(e.aux)-1, contents.Markers+int64(e.aux)
			if uint16(e.flag) < e.aux {
				contents.Events |= trace.EndMarks
			}
			if e.flag > 0 {
				c.process(e.arg).Markers += int64(e.flag)
				c.task(e.tid).process = e.arg
			}
		case compactSwitch, fullSwitch:
			contents.Switches++
			contents.Sleeps += int64(e.previousState() & uint16(trace.Sleeping))
			contents.Blocks += int64(flagOf(e.previousState()&uint16(trace.Uninterruptible) != 0))
			signs := &c.task(e.tid).signs
			signs.Runs++
			signs.Comm = names[e.name]
		case marker:
			if e.aux != 0 && e.flag != 0 {
				contents.Markers++
				if e.flag == 'E' {
					contents.Events |= trace.EndMarks
				} else {
					c.countMarker(e, names)
				}
				if e.flag == 'C' && i > 0 {
					repeats := int64(events[i-1].aux)
					contents.Markers += repeats
					c.process(e.arg).Markers += repeats
				}
			}
		case exitTask, freeTask:
			contents.TaskEvents++
		case newTask:
			contents.TaskEvents++
			t := c.task(e.arg)
			t.signs.Comm = names[e.name]
			if e.flag != 0 {
				t.creator = e.tid
			} else {
				t.process = e.arg
			}
		case renameTask:
			contents.TaskEvents++
			c.task(e.arg).signs.Comm = names[e.name]
		}
	}
}

func (c *inventory) countMarker(e *event, names []string) {
	c.process(e.arg).Markers++
	switch e.flag {
	case 'B':
		c.task(e.tid).process = e.arg
	case 'S':
		if app, ok := strings.CutPrefix(names[e.name], "launching: "); ok {
			c.trace.Contents.Launched = addName(c.trace.Contents.Launched, app)
		}
	}
}

// finish credits each thread's runs to its process, and lists the processes. A thread whose process
// is unknown may be a main thread, so it is listed as one.
func (c *inventory) finish() {
	contents := &c.trace.Contents
	contents.Span, c.trace.Loss.SampleGapSpan = c.span.Span, c.sampleGaps.Span
	if c.events > 0 {
		contents.Records[datasource.Ftrace] = c.events
	}
	for i := range len(c.tasks) {
		if signs := &c.tasks[i].signs; strings.HasPrefix(signs.Comm, "binder:") || strings.HasPrefix(signs.Comm, "Binder:") {
			contents.BinderRuns += signs.Runs
		}
	}
	for i := range len(c.tasks) {
		if pid := c.processOf(c.tasks[i]); pid != 0 && pid != c.tasks[i].signs.PID {
			runs := c.tasks[i].signs.Runs
			c.process(pid).Runs += runs
		}
	}
	for _, t := range c.tasks {
		isThread := t.creator != 0 && t.process == 0 || t.process != 0 && t.process != t.signs.PID
		if t.signs.PID != 0 && (!isThread || len(t.signs.Names) > 0) {
			contents.Processes = append(contents.Processes, t.signs)
		}
	}
	slices.SortFunc(contents.Processes, func(a, b trace.ProcessSigns) int { return cmp.Compare(a.PID, b.PID) })
}

// processOf follows a thread's creators until one's process is known.
func (c *inventory) processOf(t task) int32 {
	const maxSteps = 8
	for step := 0; t.process == 0 && t.creator != 0 && step < maxSteps; step++ {
		t = *c.task(t.creator)
	}
	return t.process
}
