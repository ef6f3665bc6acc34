package tables

import (
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// stackCost is that of the stacks that end at a callsite, or of all that pass through it.
type stackCost struct{ samples, kept, allocated, records int64 }

// stackTreeTable has a row for each callsite, for the modules' summary trees.
func stackTreeTable(t *trace.Trace) vtab.Table {
	type node struct{ self, total stackCost }
	nodes := derive(func() []node {
		all := make([]node, len(t.Callsites)+1) // the first stands for NoCallsite
		for _, s := range t.AllSamples().All() {
			if measuresCPU(t, s) {
				all[s.Callsite+1].self.samples++
			}
		}
		for _, a := range t.Allocations.All() {
			self := &all[a.Callsite+1].self
			self.kept, self.allocated, self.records = self.kept+a.Size, self.allocated+max(0, a.Size), self.records+1
		}
		sum := func(a, b stackCost) stackCost {
			return stackCost{a.samples + b.samples, a.kept + b.kept, a.allocated + b.allocated, a.records + b.records}
		}
		for id, site := range slices.Backward(t.Callsites) {
			all[id+1].total = sum(all[id+1].total, all[id+1].self)
			all[site.Parent+1].total = sum(all[site.Parent+1].total, all[id+1].total)
		}
		return all[1:]
	})
	frame := func(row int) trace.Frame { return t.Frames[t.Callsites[row].Frame] }
	return nodes.table([]vtab.Column{
		vtab.RowNumber("id"),
		optional("parent_id", trace.NoCallsite, func(row int) trace.CallsiteID { return t.Callsites[row].Parent }),
		text("name", func(row int) string { return demangle.Filter(t.OriginalName(frame(row)), demangle.MaxLength(12)) }),
		text("mapping_name", func(row int) string { return t.Mappings[frame(row).Mapping].Name }),
		text("source_file", func(row int) string { return t.Text(frame(row).File) }),
		optional("line_number", 0, func(row int) int32 { return frame(row).Line }),
		integer("samples", func(row int) int64 { return nodes.at(row).self.samples }),
		integer("all_samples", func(row int) int64 { return nodes.at(row).total.samples }),
		integer("kept", func(row int) int64 { return nodes.at(row).self.kept }),
		integer("all_kept", func(row int) int64 { return nodes.at(row).total.kept }),
		integer("allocated", func(row int) int64 { return nodes.at(row).self.allocated }),
		integer("all_allocated", func(row int) int64 { return nodes.at(row).total.allocated }),
		integer("all_records", func(row int) int64 { return nodes.at(row).total.records }),
	})
}
