package trace

// binderKind is what a binder_transaction event sends.
type binderKind uint8

const (
	syncCall binderKind = iota
	oneWayCall
	replyCall
)

// lockStep is where a thread stands with the global lock of binder drivers before Linux 4.14.
type lockStep uint8

const (
	unlocked lockStep = iota
	awaitingLock
	holdingLock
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

type binderState struct {
	// inFlight has the transactions that were sent but not yet received, by id.
	inFlight map[int32]sentTransaction
}

type sentTransaction struct {
	kind binderKind
	call BinderID // or -1
}

// binderFrame is a command that a thread has given the driver and that has not yet been answered.
// Only traces with binder_command events have any.
type binderFrame struct {
	sentTransaction
	isSent bool
}

func (b *builder) binderEvent(e *event, t *threadState) {
	switch e.kind {
	case binderSend:
		b.binderSend(e, t)
	case binderReceive:
		b.binderReceive(e, t)
	case binderCommand:
		switch uint32(e.arg) {
		case bcTransaction, bcTransactionSG, bcReply, bcReplySG:
			t.calls = append(t.calls, binderFrame{})
		}
	case binderReturn:
		b.binderReturn(e, t)
	case binderLock:
		b.binderLock(e, t)
	}
}

func (b *builder) binderSend(e *event, t *threadState) {
	sent, client := sentTransaction{binderKind(e.flag), -1}, NoSlice
	switch sent.kind {
	case syncCall:
		client = b.addThreadSlice(e.ts, Unfinished, t, b.names.call, BinderCategory)
	case oneWayCall:
		client = b.addThreadSlice(e.ts, 0, t, b.names.oneWayCall, BinderCategory)
	case replyCall:
		b.endThreadSlice(e.ts, t, NoString, NoCategory)
	}
	if client != NoSlice {
		var call *BinderCall
		sent.call, call = b.trace.Binder.add()
		*call = BinderCall{Client: client, Server: NoSlice, ToPID: b.extra.tid, Code: uint32(b.extra.arg), OneWay: sent.kind == oneWayCall}
	}
	put(&b.binder.inFlight, e.arg, sent)
	if n := len(t.calls); n > 0 && !t.calls[n-1].isSent {
		t.calls[n-1] = binderFrame{sent, true}
	}
}

func (b *builder) binderReceive(e *event, t *threadState) {
	sent, ok := b.binder.inFlight[e.arg]
	if !ok {
		return
	}
	delete(b.binder.inFlight, e.arg)
	server := NoSlice
	switch sent.kind {
	case syncCall:
		server = b.addThreadSlice(e.ts, Unfinished, t, b.names.reply, BinderCategory)
	case oneWayCall:
		server = b.addThreadSlice(e.ts, 0, t, b.names.oneWayReceipt, BinderCategory)
	case replyCall:
		b.endThreadSlice(e.ts, t, NoString, NoCategory)
	}
	if server != NoSlice && sent.call >= 0 {
		b.trace.Binder.At(sent.call).Server = server
		b.trace.index.binderByServer = append(b.trace.index.binderByServer, sent.call)
	}
}

// binderReturn ends the slice of a call that fails, for which no reply will come.
func (b *builder) binderReturn(e *event, t *threadState) {
	if len(t.calls) == 0 {
		return
	}
	frame := t.calls[len(t.calls)-1]
	awaitsReply := frame.isSent && frame.kind == syncCall
	switch command := uint32(e.arg); command {
	case brDeadReply, brFailedReply, brFrozenReply, brPendingFrozen:
		if awaitsReply {
			b.endThreadSlice(e.ts, t, NoString, NoCategory)
		}
		if frame.isSent && frame.call >= 0 && command != brPendingFrozen {
			b.trace.Binder.At(frame.call).Failed = true
		}
	case brComplete, brSpamSuspect:
		if awaitsReply {
			return
		}
	case brReply:
	default:
		return
	}
	t.calls = t.calls[:len(t.calls)-1]
}

func (b *builder) binderLock(e *event, t *threadState) {
	const lock, locked, unlock = 0, 1, 2
	switch {
	case e.flag == lock:
		t.lock = awaitingLock
		b.addThreadSlice(e.ts, Unfinished, t, b.intern("binder lock waiting"), BinderCategory)
	case e.flag == locked && t.lock == awaitingLock:
		t.lock = holdingLock
		b.endThreadSlice(e.ts, t, NoString, NoCategory)
		b.addThreadSlice(e.ts, Unfinished, t, b.intern("binder lock held"), BinderCategory)
	case e.flag == unlock && t.lock == holdingLock:
		t.lock = unlocked
		b.endThreadSlice(e.ts, t, b.intern("binder lock held"), BinderCategory)
	}
}
