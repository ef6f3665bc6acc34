package trace

import (
	"github.com/capture/capture/internal/model/trace/lookup"
)

// NameRank says how far a name's origin is trusted. A name yields only to an equal or higher rank.
type NameRank uint8

// The origins of names, the least trusted first.
const (
	KernelName NameRank = iota
	ListedName
	DeclaredName
	permanentName
)

const recentThreads = 2048

// TaskBuilder follows the lifetimes of thread and process ids.
type TaskBuilder struct {
	*common
	threads   Table[ThreadID, Task]
	processes []processState
	// byTID and byPID hold one more than an id's latest ThreadID or ProcessID.
	byTID, byPID lookup.IDMap
	// recent is a cache in front of byTID, which nearly every event goes through. No entry is nil.
	recent [recentThreads]*Task
	// siblings and children wait for a thread's process to become known.
	siblings map[ThreadID][]ThreadID
	children map[ThreadID][]ProcessID
}

// Task is a thread while it is being built.
type Task struct {
	ID      ThreadID
	tid     int32
	process ProcessID
	pid     int32 // valid if it has a process
	name    StringID
	rank    NameRank
	isDead  bool
	inWrite bool // in the write system call
	// hasAskedDisk says that it has sent the disk a request since it last slept.
	hasAskedDisk bool
	lock         LockStep
	// previous is the thread that had the tid before, or NoThread.
	previous ThreadID
	track    TrackID
	// row is its open row of States, and blocked its last one off the run queue since it ran. state and
	// since repeat the open row, which by its end has usually left the cache.
	row, blocked StateID
	state        State
	since        Nanos
	cpuTime      Nanos

	start, end Nanos
	creator    ThreadID
	// calls is 0, or one more than the place of its stack in the BinderBuilder. A pointer here would
	// have the collector scan every task.
	calls int32
}

type processState struct {
	isDead bool
	// hasRealName says that its name is from the kernel, which outranks a track descriptor's.
	hasRealName bool
}

func (b *TaskBuilder) startIdleTask() {
	idle := b.Start(0, 0)
	for i := range b.recent {
		b.recent[i] = idle
	}
	b.join(idle, b.Process(0))
	idle.name, idle.rank = b.Intern("swapper"), permanentName
}

// Start begins a new life of a tid. ts is 0 if the time is unknown.
func (b *TaskBuilder) Start(tid int32, ts Nanos) *Task {
	id, t := b.threads.add()
	*t = Task{
		ID: id, tid: tid, process: NoProcess, previous: ThreadID(b.byTID.Get(tid) - 1),
		track: NoTrack, row: NoState, blocked: NoState, creator: NoThread, start: ts,
	}
	b.byTID.Set(tid, int32(id)+1)
	b.recent[uint32(tid)%recentThreads] = t
	return t
}

// Live returns the latest living thread with a tid, or nil.
func (b *TaskBuilder) Live(tid int32) *Task {
	for id := ThreadID(b.byTID.Get(tid) - 1); id != NoThread; {
		t := b.threads.At(id)
		if !t.isDead {
			return t
		}
		id = t.previous
		b.byTID.Set(tid, int32(id)+1)
	}
	return nil
}

// Thread returns the latest living thread with a tid, creating one if need be.
func (b *TaskBuilder) Thread(tid int32) *Task {
	if t := b.recent[uint32(tid)%recentThreads]; t.tid == tid && !t.isDead {
		return t
	}
	return b.findThread(tid)
}

func (b *TaskBuilder) findThread(tid int32) *Task {
	t := b.Live(tid)
	if t == nil {
		t = b.Start(tid, 0)
	}
	b.recent[uint32(tid)%recentThreads] = t
	return t
}

// ThreadIn returns the thread with a tid in the process with a pid, creating either if need be.
func (b *TaskBuilder) ThreadIn(tid, pid int32) *Task {
	// A tid that is claimed by ever more pids must not make each lookup slower.
	const maxLookBack = 64
	t := b.Live(tid)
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
		t = b.Start(tid, 0)
	}
	if t.process == NoProcess {
		b.join(t, b.Process(pid))
	}
	return t
}

// Process returns the living process with a pid, creating it and its main thread if need be.
func (b *TaskBuilder) Process(pid int32) ProcessID {
	if id := ProcessID(b.byPID.Get(pid) - 1); id != NoProcess {
		return id
	}
	t := b.Trace
	id := ProcessID(len(t.Processes))
	t.Processes = append(t.Processes, Process{PID: pid, Parent: NoProcess, UID: NoUID})
	b.processes = append(b.processes, processState{})
	b.byPID.Set(pid, int32(id)+1)
	t.Processes[id].MainThread = b.ThreadIn(pid, pid).ID
	return id
}

// join puts a thread in a process, along with the threads that were waiting to learn theirs from it.
func (b *TaskBuilder) join(t *Task, id ProcessID) {
	process := &b.Trace.Processes[id]
	for pending := []ThreadID{t.ID}; len(pending) > 0; pending = pending[1:] {
		t := b.threads.At(pending[0])
		if t.process != NoProcess {
			continue
		}
		t.process, t.pid = id, process.PID
		t.isDead = t.isDead || b.processes[id].isDead
		process.Threads = append(process.Threads, t.ID)
		for _, child := range b.children[t.ID] {
			b.Trace.Processes[child].Parent = id
		}
		pending = append(pending, b.siblings[t.ID]...)
		delete(b.children, t.ID)
		delete(b.siblings, t.ID)
	}
}

// EndProcess frees a pid. The process's threads count as dead, but get no end.
func (b *TaskBuilder) EndProcess(pid int32) {
	id := ProcessID(b.byPID.Get(pid) - 1)
	if id == NoProcess || pid == 0 {
		return
	}
	b.byPID.Set(pid, 0)
	b.processes[id].isDead = true
	for _, thread := range b.Trace.Processes[id].Threads {
		b.threads.At(thread).isDead = true
	}
}

// Rename names the thread, unless it has a name of a higher rank.
func (t *Task) Rename(name StringID, rank NameRank) {
	if name != NoString && rank >= t.rank {
		t.name, t.rank = name, rank
	}
}

// At returns a thread by its id.
func (b *TaskBuilder) At(id ThreadID) *Task { return b.threads.At(id) }

// NameProcess gives a process the name that the kernel has for it.
func (b *TaskBuilder) NameProcess(id ProcessID, name string) {
	b.Trace.Processes[id].Name, b.processes[id].hasRealName = name, true
}

// SuggestName gives a process the name that it gave itself, unless the kernel's is known.
func (b *TaskBuilder) SuggestName(id ProcessID, name string) {
	if !b.processes[id].hasRealName {
		b.Trace.Processes[id].Name = name
	}
}

// Rename applies a thread's change of name, which for a main thread is its process's too.
func (b *TaskBuilder) Rename(tid int32, name StringID) {
	t := b.Thread(tid)
	t.Rename(name, KernelName)
	if t.isMain() {
		b.NameProcess(t.process, b.Trace.Text(name))
	}
}

// Free ends a thread and, if it is a main thread, its process.
func (b *TaskBuilder) Free(ts Nanos, tid int32) {
	t := b.Live(tid)
	if t == nil || tid == 0 {
		return
	}
	t.end, t.isDead = ts, true
	if t.isMain() {
		b.Trace.Processes[t.process].End = ts
		b.EndProcess(t.pid)
	}
}

func (t *Task) isMain() bool { return t.process != NoProcess && t.pid == t.tid }

// spawn adds a thread to its creator's process, or else a process.
func (b *TaskBuilder) spawn(ts Nanos, creator *Task, tid int32, name StringID, isThread bool) *Task {
	if !isThread {
		b.EndProcess(tid)
	}
	t := b.Start(tid, ts)
	t.name, t.creator = name, creator.ID
	switch {
	case !isThread:
		t.previous = NoThread
		id := b.Process(tid)
		b.NameProcess(id, b.Trace.Text(name))
		b.Trace.Processes[id].Start, b.Trace.Processes[id].Parent = ts, creator.process
		if creator.process == NoProcess {
			lookup.Put(&b.children, creator.ID, append(b.children[creator.ID], id))
		}
	case creator.process != NoProcess:
		b.join(t, creator.process)
	default:
		lookup.Put(&b.siblings, creator.ID, append(b.siblings[creator.ID], t.ID))
		lookup.Put(&b.siblings, t.ID, []ThreadID{creator.ID})
	}
	return t
}

func (b *TaskBuilder) finish() {
	t := b.Trace
	t.Threads = make([]Thread, b.threads.Len())
	for id, s := range b.threads.All() {
		t.Threads[id] = Thread{
			TID: s.tid, Process: s.process, Name: t.Text(s.name), Start: s.start, End: s.end,
			Creator: s.creator, Track: s.track, CPUTime: s.cpuTime,
		}
	}
}
