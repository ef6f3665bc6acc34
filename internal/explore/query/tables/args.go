package tables

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// A slice's set of arguments has the slice's id. Those of the ftrace events follow, then two for each track, one for each process,
// and one for each of the counters' arguments.

func firstProcessSet(t *trace.Trace) int { return t.Slices.Len() + t.Raw.Len() + 2*len(t.Tracks) }

func argumentSet(t *trace.Trace, id int64) (values []trace.Value) {
	switch raw, process := id-int64(t.Slices.Len()), id-int64(firstProcessSet(t)); {
	case id < 0, process >= int64(len(t.Processes)+len(t.CounterArguments)):
		return nil
	case process >= int64(len(t.Processes)):
		return []trace.Value{t.CounterArguments[int(process)-len(t.Processes)].Value}
	case process >= 0:
		if known := t.Processes[process].IsKernel; known != trace.Unknown {
			return []trace.Value{{Key: "is_kthread", Kind: trace.BoolArg, Number: vtab.Bool(known == trace.Yes).Int()}}
		}
		return nil
	case raw >= int64(t.Raw.Len()):
		return trackArguments(t, raw-int64(t.Raw.Len()))
	case raw >= 0:
		return t.Raw.Args(int(raw))
	}
	for _, arg := range t.SliceArgs(trace.SliceID(id)) {
		values = append(values, valueOf(t, arg))
	}
	if frame := t.TimelineFrameOf(trace.SliceID(id)); frame != nil {
		values = append(values, frameValues(t, frame)...)
	}
	return values
}

func valueOf(t *trace.Trace, arg trace.Arg) trace.Value {
	v := trace.Value{Key: t.Text(arg.Key), Kind: arg.Kind, Number: arg.Number}
	if arg.Kind == trace.TextArg {
		v.Text = t.Text(trace.StringID(arg.Number))
	}
	return v
}

// argSetColumn is that of the slices. It is NULL for one without arguments.
func argSetColumn(t *trace.Trace) vtab.Column {
	hasArgs := sync.OnceValue(func() []bool {
		has := make([]bool, t.Slices.Len())
		for _, arg := range t.AllArgs() {
			has[arg.Slice] = true
		}
		for _, frame := range t.Timeline.All() {
			has[frame.Slice] = true
		}
		return has
	})
	return nullable("arg_set_id", func(row int) (int, bool) { return row, hasArgs()[row] })
}

func frameValues(t *trace.Trace, f *trace.TimelineFrame) []trace.Value {
	word := trace.TextValue
	values := []trace.Value{{Key: "Display frame token", Number: f.DisplayToken}}
	if !f.IsDisplay {
		values = append(values, trace.Value{Key: "Surface frame token", Number: f.SurfaceToken}, word("Layer name", t.Text(f.Layer)))
	}
	if !f.Actual {
		return values
	}
	if !f.IsDisplay {
		values = append(values, word("Is Buffer?", [...]string{"Unspecified", "No", "Yes"}[f.IsBuffer]))
	}
	return append(values, word("Present type", f.Present.String()), word("Jank type", f.Jank.String()),
		word("Jank severity type", f.Severity.String()), word("Prediction type", f.Prediction.String()), word("Jank tag", f.JankTag()),
		trace.Value{Key: "On time finish", Number: vtab.Bool(f.OnTimeFinish).Int()}, trace.Value{Key: "GPU composition", Number: vtab.Bool(f.GPUComposition).Int()})
}

// Argument is EXTRACT_ARG.
func Argument(t *trace.Trace, set int64, key string) vtab.Value {
	return valueAt(argumentSet(t, set), key)
}

func valueAt(values []trace.Value, key string) vtab.Value {
	if i := slices.IndexFunc(values, func(v trace.Value) bool { return v.Key == key }); i >= 0 {
		return cellOf(values[i])
	}
	return vtab.Value{}
}

func cellOf(v trace.Value) vtab.Value {
	switch v.Kind {
	case trace.TextArg:
		return vtab.String(v.Text)
	case trace.RealArg:
		return vtab.Float(math.Float64frombits(uint64(v.Number)))
	}
	return vtab.Int(v.Number)
}

func displayed(v trace.Value) string {
	switch v.Kind {
	case trace.TextArg:
		return v.Text
	case trace.RealArg:
		if number := cellOf(v).Real(); number != math.Trunc(number) {
			return strconv.FormatFloat(number, 'g', 15, 64)
		}
		return strconv.FormatFloat(cellOf(v).Real(), 'f', 1, 64)
	case trace.BoolArg:
		return strconv.FormatBool(v.Number != 0)
	case trace.PointerArg:
		return fmt.Sprintf("%#x", uint64(v.Number))
	case trace.UintArg:
		return strconv.FormatUint(uint64(v.Number), 10)
	}
	return strconv.FormatInt(v.Number, 10)
}

func argTable(t *trace.Trace) vtab.Table {
	type place struct{ set, index int32 }
	places := derive(func() (all []place) {
		for _, arg := range t.AllArgs() { // these come first, and need no index
			all = append(all, place{set: int32(arg.Slice)})
		}
		add := func(set int32, from int) {
			for index := range argumentSet(t, int64(set))[from:] {
				all = append(all, place{set, int32(from + index)})
			}
		}
		for _, frame := range t.Timeline.All() {
			add(int32(frame.Slice), len(t.SliceArgs(frame.Slice)))
		}
		for row := range t.Raw.Len() + 2*len(t.Tracks) + len(t.Processes) + len(t.CounterArguments) {
			add(int32(t.Slices.Len()+row), 0)
		}
		return all
	})
	current, values := int32(-1), []trace.Value(nil)
	at := func(row int) trace.Value {
		if stored := t.AllArgs(); row < len(stored) {
			return valueOf(t, stored[row])
		}
		if set := places.at(row).set; set != current {
			current, values = set, argumentSet(t, int64(set))
		}
		return values[places.at(row).index]
	}
	indexes := regexp.MustCompile(`\[\d+\]`)
	return places.table([]vtab.Column{
		vtab.RowNumber("id"),
		integer("arg_set_id", func(row int) int32 { return places.at(row).set }),
		text("flat_key", func(row int) string { return indexes.ReplaceAllString(at(row).Key, "") }),
		text("key", func(row int) string { return at(row).Key }),
		ofKind("int_value", vtab.Integer, at), ofKind("string_value", vtab.Text, at), ofKind("real_value", vtab.Real, at),
		text("value_type", func(row int) string {
			return [...]string{"int", "uint", "bool", "real", "pointer", "string"}[at(row).Kind]
		}),
		{Name: "display_value", Kind: vtab.Text, Value: func(row int) vtab.Value { return vtab.String(displayed(at(row))) }},
	})
}

func flowTable(t *trace.Trace) vtab.Table {
	flows := derive(func() []trace.Flow {
		all := slices.Clone(t.Flows)
		for _, call := range t.Binder.All() {
			if call.Server != trace.NoSlice {
				all = append(all, trace.Flow{From: call.Client, To: call.Server})
			}
		}
		waiting := map[int64][]trace.SliceID{} // the apps' frames, by the display frame that will show them
		for _, frame := range t.Timeline.All() {
			switch {
			case frame.Actual && frame.IsDisplay:
				for _, from := range waiting[frame.DisplayToken] {
					all = append(all, trace.Flow{From: from, To: frame.Slice})
				}
				delete(waiting, frame.DisplayToken)
			case frame.Actual:
				waiting[frame.DisplayToken] = append(waiting[frame.DisplayToken], frame.Slice)
			}
		}
		return all
	})
	return flows.table([]vtab.Column{
		vtab.RowNumber("id"),
		integer("slice_out", func(row int) trace.SliceID { return flows.at(row).From }),
		integer("slice_in", func(row int) trace.SliceID { return flows.at(row).To }),
		nullable("trace_id", func(row int) (uint64, bool) { return flows.at(row).ID, row < len(t.Flows) }),
		missing("arg_set_id"),
	})
}

func rawTable(t *trace.Trace) vtab.Table {
	at := t.Raw.At
	cpu := func(row int) uint16 { return at(row).CPU }
	return vtab.Table{Rows: t.Raw.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		text("name", func(row int) string { return t.Text(at(row).Name) }),
		integer("cpu", cpu),
		integer("utid", func(row int) trace.ThreadID { return at(row).Thread }),
		integer("arg_set_id", func(row int) int { return t.Slices.Len() + row }),
		integer("ucpu", cpu),
	}}
}
