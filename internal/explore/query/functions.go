package query

import (
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// timeModule is where Perfetto keeps time_to_ms and its like.
const timeModule = "time.conversion"

// addFunctions adds those of trace_processor's functions that everyday queries use.
func addFunctions(conn *sqlite3.Conn, t *trace.Trace) error {
	errs := []error{
		addTextFunctions(conn),
		conn.CreateFunction("extract_arg", 2, sqlite3.DETERMINISTIC, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			if args[0].Type() == sqlite3.INTEGER {
				tables.Argument(t, args[0].Int64(), args[1].Text()).Return(ctx)
			}
		}),
		conn.CreateAggregateFunction("percentile", 2, sqlite3.DETERMINISTIC, percentile),
		conn.CreateWindowFunction("last_non_null", 1, sqlite3.DETERMINISTIC, func() sqlite3.AggregateFunction { return &lastNonNull{} }),
		conn.CreateAggregateFunction("_intersections", 6, sqlite3.DETERMINISTIC, intersections),
	}
	for name, value := range map[string]int64{"trace_start": t.Span.Start, "trace_end": t.Span.End, "trace_dur": t.Span.Dur()} {
		errs = append(errs, conn.CreateFunction(name, 0, sqlite3.DETERMINISTIC, func(ctx sqlite3.Context, _ ...sqlite3.Value) {
			ctx.ResultInt64(value)
		}))
	}
	for name, unit := range map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "min": time.Minute, "hours": time.Hour, "days": 24 * time.Hour,
	} {
		errs = append(errs,
			conn.CreateFunction("time_from_"+name, 1, sqlite3.DETERMINISTIC, scale(int64(unit), 1)),
			conn.CreateFunction("time_to_"+name, 1, sqlite3.DETERMINISTIC, scale(1, int64(unit))))
	}
	return errors.Join(append(errs, addClocks(conn, t))...)
}

// percentile(value, percent) interpolates between the two nearest values.
func percentile(ctx *sqlite3.Context, rows iter.Seq[[]sqlite3.Value]) {
	var values []float64
	percent := 0.0
	for args := range rows {
		if percent = args[1].Float(); args[0].Type() != sqlite3.NULL {
			values = append(values, args[0].Float())
		}
	}
	if percent < 0 || percent > 100 {
		ctx.ResultError(errors.New("percentile needs a percentage from 0 to 100"))
	} else if len(values) > 0 {
		slices.Sort(values)
		place, part := math.Modf(percent / 100 * float64(len(values)-1))
		below, above := values[int(place)], values[min(int(place)+1, len(values)-1)]
		ctx.ResultFloat(below + part*(above-below))
	}
}

func scale(times, over int64) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, args ...sqlite3.Value) {
		switch args[0].NumericType() {
		case sqlite3.INTEGER:
			ctx.ResultInt64(args[0].Int64() * times / over)
		case sqlite3.FLOAT:
			ctx.ResultFloat(args[0].Float() * float64(times) / float64(over))
		}
	}
}

// createFunction adds a function of the script's own. signature is "(name TYPE, ...) RETURNS TYPE".
func (s *session) createFunction(name string, signature, body statement) error {
	list, returns, ok := signature.split("RETURNS")
	parameters, isList := list.declared()
	if !ok || !isList {
		return mistake("CREATE PERFETTO FUNCTION needs (PARAMETERS) RETURNS TYPE")
	}
	compiled, _, err := s.conn.Prepare(s.indexable(body))
	if err != nil {
		return err
	}
	s.functions = append(s.functions, compiled)
	var slots []int // 0 for a parameter that the body does not use
	for _, parameter := range parameters {
		slots = append(slots, compiled.BindIndex("$"+parameter))
	}
	if columns, isTable := returns.cut("TABLE"); isTable {
		return s.createTableFunction(name, compiled, slots, columns)
	}
	running := false
	return s.conn.CreateFunction(name, len(slots), 0, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if running {
			ctx.ResultError(errors.New(name + " calls itself"))
			return
		}
		running = true
		result, err := call(compiled, slots, args)
		running = false
		result.Return(ctx)
		ctx.ResultError(err)
	})
}

func bind(body *sqlite3.Stmt, slots []int, args []sqlite3.Value) (err error) {
	for i, slot := range slots {
		if slot > 0 {
			err = errors.Join(err, body.BindValue(slot, args[i]))
		}
	}
	return err
}

func call(body *sqlite3.Stmt, slots []int, args []sqlite3.Value) (result vtab.Value, err error) {
	if err = bind(body, slots, args); body.Step() {
		result = vtab.From(body.ColumnValue(0))
		if body.Step() {
			err = errors.New("a function's query gave more than one row")
		}
	}
	return result, errors.Join(err, body.Reset())
}
