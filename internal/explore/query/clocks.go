package query

import (
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// addClocks adds the functions that put a time of the trace on another clock. They give NULL if the trace does not say how.
func addClocks(conn *sqlite3.Conn, t *trace.Trace) error {
	add := func(name string, convert func(trace.Nanos) trace.Nanos, show func(trace.Nanos) vtab.Value) error {
		return conn.CreateFunction(name, 1, sqlite3.DETERMINISTIC, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			switch kind := args[0].Type(); {
			case kind != sqlite3.INTEGER && kind != sqlite3.NULL:
				ctx.ResultError(errors.New(name + " needs a time in whole nanoseconds"))
			case kind == sqlite3.INTEGER && convert != nil:
				show(convert(args[0].Int64())).Return(ctx)
			}
		})
	}
	date := func(ts trace.Nanos) vtab.Value {
		return vtab.String(time.Unix(0, ts).UTC().Format("2006-01-02T15:04:05.000000000"))
	}
	return errors.Join(add("to_monotonic", t.ToMonotonic, vtab.Int), add("to_realtime", t.ToRealtime, vtab.Int), add("abs_time_str", t.ToRealtime, date))
}
