package tables

import (
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

func threadTable(t *trace.Trace) vtab.Table {
	return listTable(t.Threads,
		vtab.RowNumber("id"),
		vtab.RowNumber("utid"),
		integer("tid", func(row int) int32 { return t.Threads[row].TID }),
		text("name", func(row int) string { return t.Threads[row].Name }),
		optional("start_ts", 0, func(row int) int64 { return t.Threads[row].Start }),
		optional("end_ts", 0, func(row int) int64 { return t.Threads[row].End }),
		optional("upid", trace.NoProcess, func(row int) trace.ProcessID { return t.Threads[row].Process }),
		nullable("is_main_thread", func(row int) (int64, bool) {
			return vtab.Bool(t.IsMainThread(trace.ThreadID(row))).Int(), t.Threads[row].Process != trace.NoProcess
		}),
		flag("is_idle", func(row int) bool { return trace.ThreadID(row) == trace.IdleThread }),
		machineColumn(), missing("arg_set_id"),
	)
}

func processTable(t *trace.Trace) vtab.Table {
	return listTable(t.Processes,
		vtab.RowNumber("id"),
		vtab.RowNumber("upid"),
		integer("pid", func(row int) int32 { return t.Processes[row].PID }),
		text("name", func(row int) string { return t.Processes[row].Name }),
		nullable("start_ts", func(row int) (int64, bool) {
			p := &t.Processes[row]
			return p.Start, p.Start != 0 || p.StartsAtBoot
		}),
		optional("end_ts", 0, func(row int) int64 { return t.Processes[row].End }),
		optional("parent_upid", trace.NoProcess, func(row int) trace.ProcessID { return t.Processes[row].Parent }),
		optional("uid", trace.NoUID, func(row int) int32 { return t.Processes[row].UID }),
		optional("android_appid", trace.NoUID, func(row int) int32 { return t.Processes[row].AppID() }),
		optional("android_user_id", trace.NoUID, func(row int) int32 { return t.Processes[row].UserID() }),
		text("cmdline", func(row int) string { return t.Processes[row].Cmdline }),
		nullable("arg_set_id", func(row int) (int, bool) { return firstProcessSet(t) + row, t.Processes[row].IsKernel != trace.Unknown }),
		machineColumn(),
	)
}

func schedTable(t *trace.Trace) vtab.Table {
	at := func(row int) *trace.Sched { return t.Sched.At(trace.SchedID(row)) }
	cpu := func(row int) uint16 { return at(row).CPU }
	return vtab.Table{Rows: t.Sched.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		integer("dur", func(row int) int64 { return at(row).Dur }),
		integer("cpu", cpu),
		integer("utid", func(row int) trace.ThreadID { return at(row).Thread }),
		text("end_state", func(row int) string { return at(row).EndState.String() }),
		integer("priority", func(row int) int32 { return at(row).Priority }),
		integer("ucpu", cpu),
		integer("ts_end", func(row int) int64 { return at(row).TS + at(row).Dur }),
	}}
}

func stateTable(t *trace.Trace) vtab.Table {
	at := func(row int) trace.ThreadState { return t.States.At(trace.StateID(row)) }
	cpu := func(row int) (uint16, bool) { return at(row).CPU, at(row).State == trace.Running }
	return vtab.Table{Rows: t.States.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		integer("dur", func(row int) int64 { return at(row).Dur }),
		nullable("cpu", cpu),
		integer("utid", func(row int) trace.ThreadID { return at(row).Thread }),
		text("state", func(row int) string { return at(row).State.String() }),
		maybe("io_wait", func(row int) trace.Maybe { return at(row).IOWait }),
		text("blocked_function", func(row int) string { return t.Text(at(row).BlockedFunction()) }),
		optional("waker_utid", trace.NoThread, func(row int) trace.ThreadID { return at(row).Waker() }),
		optional("waker_id", trace.NoState, func(row int) trace.StateID { return t.WakerState(trace.StateID(row)) }),
		maybe("irq_context", func(row int) trace.Maybe { return at(row).FromIRQ }),
		nullable("ucpu", cpu),
	}}
}

func boundsTable(t *trace.Trace) vtab.Table {
	return listTable([]trace.Span{t.Span},
		integer("start_ts", func(int) int64 { return t.Span.Start }),
		integer("end_ts", func(int) int64 { return t.Span.End }),
	)
}

func packageTable(t *trace.Trace) vtab.Table {
	return listTable(t.Packages,
		vtab.RowNumber("id"),
		text("package_name", func(row int) string { return t.Packages[row].Name }),
		integer("uid", func(row int) int32 { return t.Packages[row].UID }),
		flag("debuggable", func(row int) bool { return t.Packages[row].Debuggable }),
		flag("profileable_from_shell", func(row int) bool { return t.Packages[row].Profileable }),
		integer("version_code", func(row int) int64 { return t.Packages[row].VersionCode }),
	)
}

func logTable(t *trace.Trace) vtab.Table {
	at := func(row int) *trace.Log { return t.Logs.At(trace.LogID(row)) }
	return vtab.Table{Rows: t.Logs.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		integer("utid", func(row int) trace.ThreadID { return at(row).Thread }),
		integer("prio", func(row int) uint8 { return at(row).Priority }),
		text("tag", func(row int) string { return t.Text(at(row).Tag) }),
		text("msg", func(row int) string { return t.Text(at(row).Message) }),
	}}
}
