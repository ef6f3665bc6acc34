package trace

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// BinderKind is what a binder_transaction event sends.
type BinderKind uint8

// The kinds of transaction.
const (
	SyncCall BinderKind = iota
	OneWayCall
	Reply
)

// Transaction is what a thread sends.
type Transaction struct {
	// ID is the driver's number for it.
	ID    int32
	Kind  BinderKind
	ToPID int32
	Code  uint32
	// These are needed only for ArgTable.
	Node, ToTID int32
	Flags       uint16
}

// values lists a transaction's arguments, in trace_processor's words.
func (x Transaction) values(sender *Task) []Value {
	flags := fmt.Sprintf("0x%02x ", x.Flags)
	for bit, meaning := range []string{
		0: "this is a one-way call: async, no return; ", 2: "contents are the components root object; ",
		3: "contents are a 32-bit status code; ", 4: "allow replies with file descriptors; ",
	} {
		flags += strings.Repeat(meaning, int(x.Flags>>bit&1))
	}
	if x.Flags == 0 {
		flags += "No Flags Set"
	}
	return []Value{
		{Key: "transaction id", Number: int64(x.ID)}, {Key: "destination node", Number: int64(x.Node)},
		{Key: "destination process", Number: int64(x.ToPID)}, {Key: "reply transaction?", Kind: BoolArg, Number: int64(x.Kind / Reply)},
		{Key: "flags", Kind: TextArg, Text: flags}, {Key: "code", Kind: TextArg, Text: fmt.Sprintf("0x%02x Java Layer Dependent", x.Code)},
		{Key: "calling tid", Kind: UintArg, Number: int64(sender.tid)},
	}
}

// LockStep is where a thread stands with the global lock of binder drivers before Linux 4.14.
type LockStep uint8

// The steps, in the order in which they repeat.
const (
	Unlocked LockStep = iota
	AwaitingLock
	HoldingLock
)

// Commands to and from the driver, from the kernel's binder.h.
const (
	bcTransaction   = 0x40406300
	bcTransactionSG = 0x40486311
	brDeadReply     = 0x7205
	brComplete      = 0x7206
	brFailedReply   = 0x7211
	brFrozenReply   = 0x7212
	brSpamSuspect   = 0x7213
	brPendingFrozen = 0x7214
	brReply         = 0x80407203
	bcReply         = 0x40406301
	bcReplySG       = 0x40486312
)

// BinderBuilder makes slices of binder transactions, and links their two ends.
type BinderBuilder struct {
	*common
	stacks Table[int32, []binderFrame]
	slices *SliceBuilder
	args   *ArgBuilder
	tasks  *TaskBuilder
	// inFlight has the transactions that were sent but not yet received, by id.
	inFlight map[int32]sentTransaction
}

type sentTransaction struct {
	kind BinderKind
	call BinderID // or -1
	args []Value
}

// binderFrame is a command that a thread has given the driver and that has not yet been answered.
// Only traces with binder_command events have any.
type binderFrame struct {
	sentTransaction
	isSent bool
	// answers says that the command was to reply.
	answers bool
}

// Command notes a command that a thread gives the driver.
func (b *BinderBuilder) Command(t *Task, command uint32) {
	switch command {
	case bcTransaction, bcTransactionSG, bcReply, bcReplySG:
		calls := b.callsOf(t)
		*calls = append(*calls, binderFrame{answers: command == bcReply || command == bcReplySG})
	}
}

// Send starts a call, or ends the serving of one.
func (b *BinderBuilder) Send(ts Nanos, t *Task, x Transaction) {
	if b.Options.Corrected && b.Trace.Contents.Events&BinderReceipts == 0 {
		return // nothing would end the call but the end mark of the slice around it
	}
	sent, client := sentTransaction{kind: x.Kind, call: -1}, NoSlice
	if b.Wants(ArgTable) {
		sent.args = x.values(t)
	}
	switch sent.kind {
	case SyncCall:
		client = b.slices.AddOnThread(ts, Unfinished, t, b.names.call, BinderCategory)
	case OneWayCall:
		client = b.slices.AddOnThread(ts, 0, t, b.names.oneWayCall, BinderCategory)
	case Reply:
		if served := b.slices.EndOnThread(ts, t, NoString, NoCategory); sent.args != nil {
			b.args.Values(served, append(sent.args, b.destination(b.tasks.Thread(x.ToTID), IntArg)...)...)
		}
	}
	if client != NoSlice {
		b.args.Values(client, sent.args...)
		var call *BinderCall
		sent.call, call = b.Trace.Binder.add()
		*call = BinderCall{Client: client, Server: NoSlice, ToPID: x.ToPID, Code: x.Code, OneWay: sent.kind == OneWayCall}
	}
	lookup.Put(&b.inFlight, x.ID, sent)
	if calls := *b.callsOf(t); len(calls) > 0 && !calls[len(calls)-1].isSent {
		calls[len(calls)-1] = binderFrame{sentTransaction: sent, isSent: true}
	}
}

// Buffer adds the sizes of what a thread sends to the call that it is in.
func (b *BinderBuilder) Buffer(t *Task, dataBytes, offsetsBytes int64) {
	if t.track != NoTrack {
		b.args.Values(b.slices.Open(t.track, b.names.call),
			Value{Key: "data size", Kind: UintArg, Number: dataBytes}, Value{Key: "offsets size", Kind: UintArg, Number: offsetsBytes})
	}
}

func (b *BinderBuilder) destination(t *Task, kind ArgKind) []Value {
	values := []Value{{Key: "destination thread", Kind: kind, Number: int64(t.tid)}}
	if t.name != NoString {
		values = append(values, Value{Key: "destination name", Kind: TextArg, Text: b.Trace.Text(t.name)})
	}
	return values
}

// Receive starts the serving of a call, or ends the wait for a reply.
func (b *BinderBuilder) Receive(ts Nanos, t *Task, id int32) {
	sent, ok := b.inFlight[id]
	if !ok {
		return
	}
	delete(b.inFlight, id)
	server := NoSlice
	switch sent.kind {
	case SyncCall:
		server = b.slices.AddOnThread(ts, Unfinished, t, b.names.reply, BinderCategory)
		if sent.args != nil && sent.call >= 0 {
			b.args.Values(b.Trace.Binder.At(sent.call).Client, b.destination(t, UintArg)...)
		}
	case OneWayCall:
		server = b.slices.AddOnThread(ts, 0, t, b.names.oneWayReceipt, BinderCategory)
		b.args.Values(server, sent.args...)
	case Reply:
		b.slices.EndOnThread(ts, t, NoString, NoCategory)
	}
	if server != NoSlice && sent.call >= 0 {
		b.Trace.Binder.At(sent.call).Server = server
		b.Trace.index.binderByServer = append(b.Trace.index.binderByServer, sent.call)
	}
}

// Return ends the slice of a call that fails, for which no reply will come.
func (b *BinderBuilder) Return(ts Nanos, t *Task, command uint32) {
	calls := b.callsOf(t)
	if len(*calls) == 0 {
		return
	}
	frame := (*calls)[len(*calls)-1]
	awaitsReply := frame.isSent && frame.kind == SyncCall
	switch command {
	case brDeadReply, brFailedReply, brFrozenReply, brPendingFrozen:
		if awaitsReply {
			b.slices.EndOnThread(ts, t, NoString, NoCategory)
		} else if frame.answers && !frame.isSent { // the driver refused the reply, so no event ends the serving
			b.slices.EndOnThread(ts, t, b.names.reply, BinderCategory)
		}
		if frame.isSent && frame.call >= 0 && command != brPendingFrozen {
			b.Trace.Binder.At(frame.call).Failed = true
		}
	case brComplete, brSpamSuspect:
		if awaitsReply {
			return
		}
	case brReply:
	default:
		return
	}
	*calls = (*calls)[:len(*calls)-1]
}

// Lock takes a thread to a step with the driver's global lock.
func (b *BinderBuilder) Lock(ts Nanos, t *Task, step LockStep) {
	switch {
	case step == AwaitingLock:
		t.lock = AwaitingLock
		b.slices.AddOnThread(ts, Unfinished, t, b.Intern("binder lock waiting"), BinderCategory)
	case step == HoldingLock && t.lock == AwaitingLock:
		t.lock = HoldingLock
		b.slices.EndOnThread(ts, t, NoString, NoCategory)
		b.slices.AddOnThread(ts, Unfinished, t, b.Intern("binder lock held"), BinderCategory)
	case step == Unlocked && t.lock == HoldingLock:
		t.lock = Unlocked
		b.slices.EndOnThread(ts, t, b.Intern("binder lock held"), BinderCategory)
	}
}

// callsOf returns the calls that a thread is in.
func (b *BinderBuilder) callsOf(t *Task) *[]binderFrame {
	if t.calls == 0 {
		place, _ := b.stacks.add()
		t.calls = place + 1
	}
	return b.stacks.At(t.calls - 1)
}
