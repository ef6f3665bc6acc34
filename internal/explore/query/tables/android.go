package tables

import (
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

func startupTable(t *trace.Trace) vtab.Table {
	startups := derive(func() []android.Startup {
		return slices.DeleteFunc(android.Startups(t, android.Frames(t)), func(s android.Startup) bool { return s.Unlisted })
	})
	at := startups.at
	return startups.table([]vtab.Column{
		integer("startup_id", func(row int) int64 { return at(row).ID }),
		integer("ts", func(row int) int64 { return at(row).Span.Start }),
		integer("ts_end", func(row int) int64 { return at(row).Span.End }),
		integer("dur", func(row int) int64 { return at(row).Span.Dur() }),
		text("package", func(row int) string { return at(row).Package }),
		text("startup_type", func(row int) string { return string(at(row).PerfettoType) }),
	})
}

func contentionTable(t *trace.Trace) vtab.Table {
	waits := derive(func() (listed []android.LockWait) {
		locks := android.FindLocks(t)
		for _, id := range locks.Slices() {
			if wait := locks.Wait(id); locks.Listed(wait) {
				listed = append(listed, wait)
			}
		}
		return listed
	})
	at, threads := waits.at, threadTable(t)
	slice := func(row int) trace.SliceID { return at(row).Slice }
	reply := func(row int) trace.SliceID { return android.EnclosingReply(t, slice(row)) }
	return waits.table(
		borrow(sliceTable(t), slice, rename{"id", "id"}, rename{"ts", "ts"}, rename{"dur", "dur"}, rename{"track_id", "track_id"}),
		processOfSlice(t, slice),
		[]vtab.Column{
			integer("waiter_count", func(row int) int { return at(row).Waiters }),
			text("blocked_method", func(row int) string { return at(row).WaiterMethod }),
			text("short_blocked_method", func(row int) string { return android.ShortMethod(at(row).WaiterMethod) }),
			text("blocked_src", func(row int) string { return at(row).WaiterSource }),
		},
		borrow(threads, func(row int) trace.ThreadID { return at(row).Waiter },
			rename{"utid", "blocked_utid"}, rename{"tid", "blocked_thread_tid"},
			rename{"name", "blocked_thread_name"}, rename{"is_main_thread", "is_blocked_thread_main"}),
		[]vtab.Column{
			text("blocking_method", func(row int) string { return at(row).OwnerMethod }),
			text("short_blocking_method", func(row int) string { return android.ShortMethod(at(row).OwnerMethod) }),
			text("blocking_src", func(row int) string { return at(row).OwnerSource }),
			text("blocking_thread_name", func(row int) string { return at(row).OwnerName }),
			integer("blocking_tid", func(row int) int32 { return at(row).OwnerTID }),
		},
		borrow(threads, func(row int) trace.ThreadID { return at(row).OwnerByTID },
			rename{"utid", "blocking_utid"}, rename{"tid", "blocking_thread_tid"}, rename{"is_main_thread", "is_blocking_thread_main"}),
		borrow(sliceTable(t), reply, rename{"id", "binder_reply_id"}, rename{"ts", "binder_reply_ts"}),
		[]vtab.Column{nullable("binder_reply_tid", func(row int) (int32, bool) {
			return t.Threads[at(row).Waiter].TID, reply(row) != trace.NoSlice
		})},
	)
}

// transaction is a row of android_binder_txns.
type transaction struct {
	*trace.BinderCall
	aidl trace.SliceID
}

func binderTable(t *trace.Trace) vtab.Table {
	calls := derive(func() (listed []transaction) {
		for _, call := range t.Binder.All() {
			if found := android.TransactionOf(t, call); found.Listed(t) {
				listed = append(listed, transaction{call, found.AIDL(t)})
			}
		}
		return listed
	})
	at := calls.at
	client := func(row int) trace.SliceID { return at(row).Client }
	server := func(row int) trace.SliceID { return at(row).Server }
	return calls.table(
		[]vtab.Column{
			integer("binder_txn_id", client),
			integer("binder_reply_id", server),
			flag("is_sync", func(row int) bool { return !at(row).OneWay }),
			flag("is_main_thread", func(row int) bool { return t.IsMainThread(t.SliceThread(client(row))) }),
		},
		borrow(sliceTable(t), func(row int) trace.SliceID { return at(row).aidl },
			rename{"name", "aidl_name"}, rename{"ts", "aidl_ts"}, rename{"dur", "aidl_dur"}),
		binderEnd(t, "client_", client),
		binderEnd(t, "server_", server),
	)
}

func binderEnd(t *trace.Trace, prefix string, slice func(row int) trace.SliceID) []vtab.Column {
	return slices.Concat(
		borrow(sliceTable(t), slice, rename{"ts", prefix + "ts"}, rename{"dur", prefix + "dur"}),
		borrow(processTable(t), func(row int) trace.ProcessID { return t.SliceProcess(slice(row)) },
			rename{"pid", prefix + "pid"}, rename{"upid", prefix + "upid"}, rename{"name", prefix + "process"}),
		borrow(threadTable(t), func(row int) trace.ThreadID { return t.SliceThread(slice(row)) },
			rename{"tid", prefix + "tid"}, rename{"utid", prefix + "utid"}, rename{"name", prefix + "thread"}),
	)
}

func startupProcessTable(t *trace.Trace) vtab.Table {
	startups := derive(func() []android.Startup {
		return slices.DeleteFunc(android.Startups(t, android.Frames(t)), func(s android.Startup) bool {
			return s.Unlisted || s.PerfettoType == "" || s.Process == trace.NoProcess
		})
	})
	at := startups.at
	return startups.table([]vtab.Column{integer("startup_id", func(row int) int64 { return at(row).ID })},
		borrow(processTable(t), func(row int) trace.ProcessID { return at(row).Process }, rename{"upid", "upid"}, rename{"pid", "pid"}),
		[]vtab.Column{text("startup_type", func(row int) string { return string(at(row).PerfettoType) })})
}
