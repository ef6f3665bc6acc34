package tables

import (
	"maps"
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

func statsTable(t *trace.Trace) vtab.Table {
	type stat struct {
		name  string
		index int64
	}
	all := t.Figures.Stats
	stats := derive(func() (rows []stat) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			for _, index := range slices.Sorted(maps.Keys(all[name].Values)) {
				rows = append(rows, stat{name, index})
			}
		}
		return rows
	})
	at := stats.at
	return stats.table([]vtab.Column{
		text("name", func(row int) string { return at(row).name }),
		optional("idx", trace.NoIndex, func(row int) int64 { return at(row).index }),
		text("severity", func(row int) string { return all[at(row).name].Severity }),
		text("source", func(int) string { return "trace" }),
		integer("value", func(row int) int64 { return all[at(row).name].Values[at(row).index] }),
		missing("description"), machineColumn(),
	})
}

func metadataTable(t *trace.Trace) vtab.Table {
	facts := derive(func() (rows []trace.Value) {
		for _, name := range slices.Sorted(maps.Keys(t.Figures.Metadata)) {
			for _, value := range t.Figures.Metadata[name] {
				value.Key = name
				rows = append(rows, value)
			}
		}
		return rows
	})
	return facts.table([]vtab.Column{
		vtab.RowNumber("id"),
		text("name", func(row int) string { return facts.at(row).Key }),
		text("key_type", func(row int) string {
			if slices.Contains([]string{"all_data_source_flushed_ns", "slow_start_data_source", "ftrace_setup_errors"}, facts.at(row).Key) {
				return "multi"
			}
			return "single"
		}),
		ofKind("int_value", vtab.Integer, facts.at), ofKind("str_value", vtab.Text, facts.at), machineColumn(),
	})
}

// samplerTable has one row, which says what took the CPU samples.
func samplerTable(t *trace.Trace) vtab.Table {
	return listTable([]trace.Timebase{t.Timebase},
		text("source", func(int) string {
			return map[bool]string{true: "linux.perf", false: "simpleperf"}[t.Format == trace.PerfettoFormat]
		}),
		text("event", func(int) string { return t.Timebase.Name }),
	)
}
