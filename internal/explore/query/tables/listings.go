package tables

import (
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// listed returns a column for each of some keys, which is NULL where an entry or its value is missing.
func listed(entries []trace.Listing, kind vtab.Kind, keys string) (columns []vtab.Column) {
	for key := range strings.FieldsSeq(keys) {
		columns = append(columns, vtab.Column{Name: key, Kind: kind, Value: func(row int) vtab.Value {
			if row >= len(entries) {
				return vtab.Value{}
			}
			switch i := slices.IndexFunc(entries[row], func(v trace.Value) bool { return v.Key == key }); {
			case i < 0 || kind == vtab.Text && entries[row][i].Text == "":
				return vtab.Value{}
			case kind == vtab.Text:
				return vtab.String(entries[row][i].Text)
			case kind == vtab.Real:
				return vtab.Float(math.Float64frombits(uint64(entries[row][i].Number)))
			default:
				return vtab.Int(entries[row][i].Number)
			}
		}})
	}
	return columns
}

func cpuTable(t *trace.Trace) vtab.Table {
	cpus := t.Listings[trace.CPUListing]
	return vtab.Table{Rows: func() int { return max(t.Contents.CPUs, len(cpus)) }, Columns: slices.Concat(
		[]vtab.Column{vtab.RowNumber("id"), vtab.RowNumber("ucpu"), vtab.RowNumber("cpu"), machineColumn()},
		listed(cpus, vtab.Integer, "cluster_id capacity"), listed(cpus, vtab.Text, "processor"))}
}

func frequencyTable(t *trace.Trace) vtab.Table {
	rates := t.Listings[trace.FrequencyListing]
	return listTable(rates, append([]vtab.Column{vtab.RowNumber("id")}, listed(rates, vtab.Integer, "cpu freq ucpu")...)...)
}

func gameTable(t *trace.Trace) vtab.Table {
	games := t.Listings[trace.GameListing]
	columns := slices.Concat([]vtab.Column{vtab.RowNumber("id")}, listed(games, vtab.Text, "package_name"), listed(games, vtab.Integer, "uid current_mode"))
	for _, mode := range []string{"standard_mode_", "perf_mode_", "battery_mode_"} {
		columns = slices.Concat(columns, listed(games, vtab.Integer, mode+"supported"), listed(games, vtab.Real, mode+"downscale"),
			listed(games, vtab.Integer, mode+"use_angle"), listed(games, vtab.Real, mode+"fps"))
	}
	return listTable(games, columns...)
}

func flagTable(t *trace.Trace) vtab.Table {
	flags := t.Listings[trace.FlagListing]
	return listTable(flags, append(listed(flags, vtab.Integer, "ts"),
		listed(flags, vtab.Text, "package name flag_namespace container value staged_value permission value_picked_from storage_backend type")...)...)
}
