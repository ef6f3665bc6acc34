package trace

import (
	"bytes"
	"strings"
)

// nameRank says how far a name's origin is trusted. A name yields only to an equal or higher rank.
type nameRank uint8

const (
	ftraceName nameRank = iota
	processTreeName
	descriptorName
	permanentName
)

const recentThreads = 2048

// tasks follows the lifetimes of thread and process ids.
type tasks struct {
	threads   Table[ThreadID, threadState]
	processes []processState
	// byTID and byPID hold one more than an id's latest ThreadID or ProcessID.
	byTID, byPID idMap
	// recent is a cache in front of byTID, which nearly every event goes through. No entry is nil.
	recent [recentThreads]*threadState
	// siblings and children wait for a thread's process to become known.
	siblings map[ThreadID][]ThreadID
	children map[ThreadID][]ProcessID
}

// threadState is a thread while it is being built.
type threadState struct {
	id      ThreadID
	tid     int32
	process ProcessID
	pid     int32 // valid if it has a process
	name    StringID
	rank    nameRank
	isDead  bool
	inWrite bool // in the write system call
	lock    lockStep
	// previous is the thread that had the tid before, or NoThread.
	previous ThreadID
	track    TrackID
	// row is its open row of States, and blocked its last one off the run queue since it ran. state and
	// since repeat the open row, which by its end has usually left the cache.
	row, blocked StateID
	state        State
	since        Nanos
	cpuTime      Nanos

	creator    ThreadID
	start, end Nanos
	calls      []binderFrame
}

type processState struct {
	isDead bool
	// hasRealName says that its name is from the kernel, which outranks a track descriptor's.
	hasRealName bool
}

func (b *builder) startIdleTask() {
	idle := b.startThread(0, 0)
	for i := range b.recent {
		b.recent[i] = idle
	}
	b.join(idle, b.process(0))
	idle.name, idle.rank = b.intern("swapper"), permanentName
}

func (b *builder) startThread(tid int32, ts Nanos) *threadState {
	id, t := b.threads.add()
	*t = threadState{
		id: id, tid: tid, process: NoProcess, previous: ThreadID(b.byTID.get(tid) - 1),
		track: NoTrack, row: NoState, blocked: NoState, creator: NoThread, start: ts,
	}
	b.byTID.set(tid, int32(id)+1)
	b.recent[uint32(tid)%recentThreads] = t
	return t
}

// liveThread returns the latest living thread with a tid, or nil.
func (b *builder) liveThread(tid int32) *threadState {
	for id := ThreadID(b.byTID.get(tid) - 1); id != NoThread; {
		t := b.threads.At(id)
		if !t.isDead {
			return t
		}
		id = t.previous
		b.byTID.set(tid, int32(id)+1)
	}
	return nil
}

// thread returns the latest living thread with a tid, creating one if need be.
func (b *builder) thread(tid int32) *threadState {
	if t := b.recent[uint32(tid)%recentThreads]; t.tid == tid && !t.isDead {
		return t
	}
	return b.findThread(tid)
}

func (b *builder) findThread(tid int32) *threadState {
	t := b.liveThread(tid)
	if t == nil {
		t = b.startThread(tid, 0)
	}
	b.recent[uint32(tid)%recentThreads] = t
	return t
}

// threadIn returns the thread with a tid in the process with a pid, creating either if need be.
func (b *builder) threadIn(tid, pid int32) *threadState {
	// A tid that is claimed by ever more pids must not make each lookup slower.
	const maxLookBack = 64
	t := b.liveThread(tid)
	if tid == 0 { // drivers write markers from interrupts, in the name of any process
		return t
	}
	for step := 0; t != nil && (t.isDead || t.process != NoProcess && t.pid != pid); step++ {
		if t.previous == NoThread || step == maxLookBack {
			t = nil
			break
		}
		t = b.threads.At(t.previous)
	}
	if t == nil {
		t = b.startThread(tid, 0)
	}
	if t.process == NoProcess {
		b.join(t, b.process(pid))
	}
	return t
}

// process returns the living process with a pid, creating it and its main thread if need be.
func (b *builder) process(pid int32) ProcessID {
	if id := ProcessID(b.byPID.get(pid) - 1); id != NoProcess {
		return id
	}
	t := b.trace
	id := ProcessID(len(t.Processes))
	t.Processes = append(t.Processes, Process{PID: pid, Parent: NoProcess, UID: NoUID})
	b.processes = append(b.processes, processState{})
	b.byPID.set(pid, int32(id)+1)
	t.Processes[id].MainThread = b.threadIn(pid, pid).id
	return id
}

// join puts a thread in a process, along with the threads that were waiting to learn theirs from it.
func (b *builder) join(t *threadState, id ProcessID) {
	process := &b.trace.Processes[id]
	for pending := []ThreadID{t.id}; len(pending) > 0; pending = pending[1:] {
		t := b.threads.At(pending[0])
		if t.process != NoProcess {
			continue
		}
		t.process, t.pid, t.isDead = id, process.PID, t.isDead || b.processes[id].isDead
		process.Threads = append(process.Threads, t.id)
		for _, child := range b.children[t.id] {
			b.trace.Processes[child].Parent = id
		}
		pending = append(pending, b.siblings[t.id]...)
		delete(b.children, t.id)
		delete(b.siblings, t.id)
	}
}

// endProcess frees a pid. The process's threads count as dead, but get no end.
func (b *builder) endProcess(pid int32) {
	id := ProcessID(b.byPID.get(pid) - 1)
	if id == NoProcess || pid == 0 {
		return
	}
	b.byPID.set(pid, 0)
	b.processes[id].isDead = true
	for _, thread := range b.trace.Processes[id].Threads {
		b.threads.At(thread).isDead = true
	}
}

func (t *threadState) rename(name StringID, rank nameRank) {
	if name != NoString && rank >= t.rank {
		t.name, t.rank = name, rank
	}
}

func (b *builder) nameProcess(id ProcessID, name string) {
	b.trace.Processes[id].Name, b.processes[id].hasRealName = name, true
}

func (b *builder) taskEvent(e *event, emitter *threadState) {
	switch e.kind {
	case fullWaking:
		woken := b.thread(e.arg)
		woken.rename(e.name, ftraceName)
		b.wake(e.ts, woken, emitter.id, Unknown)
	case blockedReason:
		if t := b.liveThread(e.arg); t != nil && t.blocked != NoState {
			b.trace.States.At(t.blocked).explain(Maybe(e.flag), e.name)
		}
	case newTask:
		if e.arg != 0 {
			b.newTask(e, emitter)
		}
	case renameTask:
		t := b.thread(e.arg)
		t.rename(e.name, ftraceName)
		if t.process != NoProcess && t.pid == t.tid {
			b.nameProcess(t.process, b.trace.Text(e.name))
		}
	case freeTask:
		if t := b.liveThread(e.arg); t != nil && t.tid != 0 {
			t.end, t.isDead = e.ts, true
			if t.process != NoProcess && t.pid == t.tid {
				b.trace.Processes[t.process].End = e.ts
				b.endProcess(t.pid)
			}
		}
	}
}

func (b *builder) newTask(e *event, creator *threadState) {
	isThread := e.flag != 0
	if !isThread {
		b.endProcess(e.arg)
	}
	t := b.startThread(e.arg, e.ts)
	t.name, t.creator = e.name, creator.id
	switch {
	case !isThread:
		t.previous = NoThread
		id := b.process(e.arg)
		b.nameProcess(id, b.trace.Text(e.name))
		b.trace.Processes[id].Start, b.trace.Processes[id].Parent = e.ts, creator.process
		if creator.process == NoProcess {
			put(&b.children, creator.id, append(b.children[creator.id], id))
		}
	case creator.process != NoProcess:
		b.join(t, creator.process)
	default:
		put(&b.siblings, creator.id, append(b.siblings[creator.id], t.id))
		put(&b.siblings, t.id, []ThreadID{creator.id})
	}
	b.makeRunnable(e.ts, t, creator.id, No)
}

// commandLine returns the name and the whole command line of a process in a ProcessTree.
func commandLine(process *message) (name, cmdline string) {
	const kernelThreadParent = 2
	var parts [][]byte
	for part := range each(process.data, 3) {
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return "", ""
	}
	name, cmdline = string(parts[0]), string(bytes.Join(parts, []byte(" ")))
	if len(parts) == 1 { // some programs rewrite their arguments as one string
		name, _, _ = strings.Cut(name, " ")
	}
	if worker := withoutWork(name); process.uint(2) == kernelThreadParent && worker != name {
		return worker, worker
	}
	return name, cmdline
}

// withoutWork cuts the work at hand off the name of one of the kernel's workers.
func withoutWork(name string) string {
	if i := strings.IndexAny(name, "+-"); i >= 0 && strings.HasPrefix(name, "kworker/") {
		return name[:i]
	}
	return name
}

func (b *builder) processTree(tree []byte) {
	for entry := range each(tree, 1) {
		if m := parse(entry); m.has(3) {
			b.listedProcess(&m)
		}
	}
	for entry := range each(tree, 2) {
		m := parse(entry)
		b.threadIn(m.int32(1), m.int32(3)).rename(b.intern(withoutWork(m.text(2))), processTreeName)
	}
}

func (b *builder) listedProcess(m *message) {
	parent := b.process(m.int32(2))
	id := b.process(m.int32(1))
	name, cmdline := commandLine(m)
	b.nameProcess(id, name)
	p := &b.trace.Processes[id]
	p.Cmdline = cmdline
	if p.Parent == NoProcess && parent != id {
		p.Parent = parent
	}
	if m.has(5) {
		p.UID = m.int32(5)
	}
	if m.int(7) > 0 && p.Start == 0 {
		p.Start, _ = b.clocks.convert(bootClock, m.int(7))
	}
	if m.bool(9) {
		b.threads.At(p.MainThread).rename(b.intern(cmdline), processTreeName)
	}
}

func (b *builder) finishTasks() {
	t := b.trace
	t.Threads = make([]Thread, b.threads.Len())
	for id, s := range b.threads.All() {
		t.Threads[id] = Thread{
			TID: s.tid, Process: s.process, Name: t.Text(s.name), Start: s.start, End: s.end,
			Creator: s.creator, Track: s.track, CPUTime: s.cpuTime,
		}
	}
}
