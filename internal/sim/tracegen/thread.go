package tracegen

import (
	"strconv"
)

const (
	defaultPrio = 120
	commLength  = 15 // the kernel keeps this much of a thread's name
)

// Thread writes the ftrace events that a thread emits.
type Thread struct {
	PID, TID int
	Name     string
	Prio     int
	// CPU is where its next event is recorded. Run and Switch set it.
	CPU int

	trace *Trace
}

// ProcessInfo is a process as the process tree lists it.
type ProcessInfo struct {
	PID, PPID, UID int
	Name           string
}

// Process lists a process in the process tree and returns its main thread.
func (t *Trace) Process(pid int, name string) *Thread {
	return t.ProcessWith(ProcessInfo{PID: pid, PPID: 1, Name: name})
}

// ProcessWith is Process with a parent and a uid, which ties the process to a package.
func (t *Trace) ProcessWith(p ProcessInfo) *Thread {
	t.tree = t.tree.Sub(1, Msg{}.Int(1, int64(p.PID)).Int(2, int64(p.PPID)).Str(3, p.Name).Int(5, int64(p.UID)))
	// As on Android, the main thread is named after the end of a long process name.
	return t.Unlisted(p.PID, p.PID, p.Name[max(0, len(p.Name)-commLength):]).List()
}

// Thread lists another thread of the same process in the process tree.
func (th *Thread) Thread(tid int, name string) *Thread {
	return th.trace.Unlisted(th.PID, tid, name).List()
}

// Unlisted returns a thread that the trace knows only by its events.
func (t *Trace) Unlisted(pid, tid int, name string) *Thread {
	return &Thread{PID: pid, TID: tid, Name: name, Prio: defaultPrio, trace: t}
}

// List adds the thread to the process tree, and returns it.
func (th *Thread) List() *Thread {
	th.trace.tree = th.trace.tree.Sub(2, Msg{}.Int(1, int64(th.TID)).Str(2, th.Name).Int(3, int64(th.PID)))
	return th
}

// Idle returns the idle task of a CPU, which emits what happens in interrupts.
func (t *Trace) Idle(cpu int) *Thread {
	idle := t.idle
	idle.CPU = cpu
	return &idle
}

func (th *Thread) comm() string {
	return th.Name[:min(len(th.Name), commLength)]
}

// Print writes any text to the trace marker.
func (th *Thread) Print(ts int64, text string) {
	var buffer [128]byte
	th.Event(ts, 3, Msg(buffer[:0]).Str(2, text))
}

func (th *Thread) marker(ts int64, kind byte, fields ...string) {
	var buffer [128]byte
	text := strconv.AppendInt(append(buffer[:0], kind, '|'), int64(th.PID), 10)
	for _, field := range fields {
		text = append(append(text, '|'), field...)
	}
	var payload [136]byte
	th.Event(ts, 3, Msg(payload[:0]).Sub(2, append(text, '\n')))
}

// Begin opens a slice.
func (th *Thread) Begin(ts int64, name string) { th.marker(ts, 'B', name) }

// End closes the innermost open slice.
func (th *Thread) End(ts int64) { th.marker(ts, 'E') }

// Slice writes a whole slice. Give a parent before a child that starts at the same time.
func (th *Thread) Slice(ts, dur int64, name string) {
	th.Begin(ts, name)
	th.End(ts + dur)
	if dur > 0 {
		events := th.trace.cpus[th.CPU].events
		events[len(events)-1].first = true
	}
}

// Instant writes an instant on the thread.
func (th *Thread) Instant(ts int64, name string) { th.marker(ts, 'I', name) }

// Counter sets a counter of the thread's process.
func (th *Thread) Counter(ts int64, name string, value int64) {
	th.marker(ts, 'C', name, strconv.FormatInt(value, 10))
}

// AsyncBegin opens a slice of the thread's process.
func (th *Thread) AsyncBegin(ts int64, name string, cookie int) {
	th.marker(ts, 'S', name, strconv.Itoa(cookie))
}

// AsyncEnd closes what AsyncBegin opened.
func (th *Thread) AsyncEnd(ts int64, name string, cookie int) {
	th.marker(ts, 'F', name, strconv.Itoa(cookie))
}

// AsyncSlice writes a whole slice of the thread's process.
func (th *Thread) AsyncSlice(ts, dur int64, name string) {
	cookie := int(th.trace.nextID())
	th.AsyncBegin(ts, name, cookie)
	th.AsyncEnd(ts+dur, name, cookie)
}

// Spawn writes the creation of child by this thread: a new thread, or with another PID a new process.
func (th *Thread) Spawn(ts int64, child *Thread) {
	const forkFlags, threadFlags = 0x1200011, 0x3d0f00
	flags := int64(forkFlags)
	if child.PID == th.PID {
		flags = threadFlags
	}
	th.Event(ts, 235, Msg{}.Int(1, int64(child.TID)).Str(2, child.comm()).Int(3, flags).Int(4, 0))
}

// Rename gives the thread a new name.
func (th *Thread) Rename(ts int64, name string) {
	old := th.comm()
	th.Name = name
	th.Event(ts, 236, Msg{}.Int(1, int64(th.TID)).Str(2, old).Str(3, th.comm()).Int(4, 0))
}

// Exit ends the thread; for a main thread, the process.
func (th *Thread) Exit(ts int64) {
	th.Event(ts, 240, Msg{}.Str(1, th.comm()).Int(2, int64(th.TID)).Int(3, int64(th.Prio)))
}

// BinderKind tells what a binder transaction is.
type BinderKind int

// The kinds of binder transaction.
const (
	BinderCall BinderKind = iota
	BinderReply
	BinderOneWay
)

// BinderSend writes a binder_transaction and returns its id, for BinderReceive.
func (th *Thread) BinderSend(ts int64, kind BinderKind, to *Thread) int64 {
	id := th.trace.nextID()
	flags, toThread := int64(0x10), int64(0)
	switch kind {
	case BinderReply:
		flags, toThread = 0, int64(to.TID)
	case BinderOneWay:
		flags |= 1
	}
	th.Event(ts, 50, Msg{}.Int(1, id).Int(3, int64(to.PID)).Int(4, toThread).Bool(5, kind == BinderReply).Int(6, 1).Int(7, flags))
	return id
}

// BinderReceive writes a binder_transaction_received.
func (th *Thread) BinderReceive(ts, id int64) {
	th.Event(ts, 51, Msg{}.Int(1, id))
}

// Binder writes a whole synchronous call. The server's part is 1 µs shorter at each end.
func (th *Thread) Binder(ts, dur int64, server *Thread) {
	server.BinderReceive(ts+Us, th.BinderSend(ts, BinderCall, server))
	th.BinderReceive(ts+dur, server.BinderSend(ts+dur-Us, BinderReply, th))
}
