package tables

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/model/trace"
)

// dump is one heap among all of a trace's, whose objects and classes are numbered one after another.
type dump struct {
	trace.HeapDump
	original                *heap.Graph
	firstObject, firstClass int
	retention               func() *heap.Retention
	distances               func() []int32
	supers                  func() []heap.ClassID
	roots                   func() map[heap.ObjectID]heap.RootKind
}

// dumps ends with an empty one, whose first ids are the counts.
type dumps []dump

func dumpsOf(t *trace.Trace) dumps {
	all := dumps{{}}
	for _, found := range t.HeapDumps {
		if g, d := found.Graph, &all[len(all)-1]; g != nil {
			retention := sync.OnceValue(func() *heap.Retention { return heap.RetainSoftly(g) })
			d.HeapDump, d.original, d.retention = found, t.OriginalGraph(g), retention
			d.supers = sync.OnceValue(g.Supers)
			d.distances = sync.OnceValue(func() []int32 { return retention().Distances() })
			d.roots = sync.OnceValue(func() map[heap.ObjectID]heap.RootKind {
				kinds := map[heap.ObjectID]heap.RootKind{}
				for _, root := range slices.Backward(g.Roots) {
					kinds[root.Object] = root.Kind
				}
				return kinds
			})
			all = append(all, dump{firstObject: d.firstObject + g.Len(), firstClass: d.firstClass + len(g.Classes)})
		}
	}
	return all
}

func (all dumps) object(id int) (*dump, heap.ObjectID) {
	d := &all[sort.Search(len(all), func(i int) bool { return all[i].firstObject > id })-1]
	return d, heap.ObjectID(id - d.firstObject)
}

func (all dumps) class(id int) (*dump, int) {
	d := &all[sort.Search(len(all), func(i int) bool { return all[i].firstClass > id })-1]
	return d, id - d.firstClass
}

var rootNames = strings.Fields("UNKNOWN JNI_GLOBAL JNI_LOCAL JAVA_FRAME NATIVE_STACK STICKY_CLASS THREAD_BLOCK MONITOR_USED THREAD_OBJECT " +
	"INTERNED_STRING FINALIZING DEBUGGER REFERENCE_CLEANUP VM_INTERNAL JNI_MONITOR")

func (d *dump) rootType(o heap.ObjectID) string {
	if kind, ok := d.roots()[o]; ok {
		return "ROOT_" + rootNames[kind]
	}
	return ""
}

// referenceStarts has the row of each object's first reference, which is the id of their set, and then the number of rows.
func (all dumps) referenceStarts() []int32 {
	starts := make([]int32, all[len(all)-1].firstObject+1)
	for id := range len(starts) - 1 {
		d, o := all.object(id)
		starts[id+1] = starts[id]
		for _, reference := range d.Graph.References(o) {
			if reference.To >= heap.Null {
				starts[id+1]++
			}
		}
	}
	return starts
}

func graphTable(t *trace.Trace) vtab.Table {
	return listTable(t.HeapDumps,
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return t.HeapDumps[row].TS }),
		integer("upid", func(row int) trace.ProcessID { return max(t.HeapDumps[row].Process, 0) }),
		missing("dump_reason"),
		optional("heap_size", 0, func(row int) int64 { return t.HeapDumps[row].Allocated }),
		flag("truncated", func(row int) bool { return !t.HeapDumps[row].Whole }),
	)
}

func objectTable(t *trace.Trace) vtab.Table {
	all := dumpsOf(t)
	starts := sync.OnceValue(all.referenceStarts)
	number := func(name string, get func(*dump, heap.ObjectID) int64) vtab.Column {
		return integer(name, func(row int) int64 { return get(all.object(row)) })
	}
	return vtab.Table{Rows: func() int { return all[len(all)-1].firstObject }, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		number("upid", func(d *dump, _ heap.ObjectID) int64 { return int64(max(d.Process, 0)) }),
		number("graph_sample_ts", func(d *dump, _ heap.ObjectID) int64 { return d.TS }),
		number("self_size", func(d *dump, o heap.ObjectID) int64 { return d.Graph.Size(o) }),
		number("native_size", func(d *dump, o heap.ObjectID) int64 { return d.Graph.NativeSize(o) }),
		nullable("reference_set_id", func(row int) (int, bool) {
			return int(starts()[row]), starts()[row] < starts()[row+1]
		}),
		number("reachable", func(d *dump, o heap.ObjectID) int64 { return vtab.Bool(d.retention().IsHeld(o)).Int() }),
		text("heap_type", func(row int) string {
			d, o := all.object(row)
			return d.Graph.Space(o)
		}),
		number("type_id", func(d *dump, o heap.ObjectID) int64 { return int64(d.firstClass) + int64(d.Graph.ClassOf(o)) }),
		text("root_type", func(row int) string {
			d, o := all.object(row)
			return d.rootType(o)
		}),
		number("root_distance", func(d *dump, o heap.ObjectID) int64 { return int64(d.distances()[o]) }),
	}}
}

func classTable(t *trace.Trace) vtab.Table {
	all := dumpsOf(t)
	names := func(row int) (recorded, original string) {
		d, class := all.class(row)
		return d.Graph.Classes[class].Name, d.original.Classes[class].Name
	}
	return vtab.Table{Rows: func() int { return all[len(all)-1].firstClass }, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		text("name", func(row int) string { return cmp.Or(names(row)) }),
		restored("deobfuscated_name", names),
		text("location", func(row int) string {
			d, class := all.class(row)
			return d.Graph.Locations[d.Graph.Classes[class].Location]
		}),
		nullable("superclass_id", func(row int) (int, bool) {
			d, class := all.class(row)
			super := d.supers()[class]
			return d.firstClass + int(super), super != heap.NoClass
		}),
		text("kind", func(row int) string {
			d, class := all.class(row)
			return cmp.Or(d.Graph.Classes[class].Kind, "[unknown class kind]")
		}),
	}}
}

func referenceTable(t *trace.Trace) vtab.Table {
	type place struct{ owner, index int32 }
	all := dumpsOf(t)
	places := derive(func() (found []place) {
		for id := range all[len(all)-1].firstObject {
			d, o := all.object(id)
			for index, reference := range d.Graph.References(o) {
				if reference.To >= heap.Null {
					found = append(found, place{int32(id), int32(index)})
				}
			}
		}
		return found
	})
	at := func(row int) (*dump, heap.Reference) {
		d, o := all.object(int(places.at(row).owner))
		return d, d.Graph.References(o)[places.at(row).index]
	}
	names := func(row int) (recorded, original string) {
		d, reference := at(row)
		if reference.Field < 0 {
			recorded = fmt.Sprintf("[%d]", heap.Element(0)-reference.Field)
			return recorded, recorded
		}
		field, restored := d.Graph.Fields[reference.Field], d.original.Fields[reference.Field]
		if restored.Name == field.Name { // its class's name alone does not count
			restored = field
		}
		return field.String(), restored.String()
	}
	starts := sync.OnceValue(all.referenceStarts)
	owner := func(row int) int32 { return places.at(row).owner }
	return places.table([]vtab.Column{
		vtab.RowNumber("id"), integer("reference_set_id", func(row int) int32 { return starts()[owner(row)] }), integer("owner_id", owner),
		nullable("owned_id", func(row int) (int, bool) {
			d, reference := at(row)
			return d.firstObject + int(reference.To), reference.To != heap.Null
		}),
		text("field_name", func(row int) string { return cmp.Or(names(row)) }),
		text("field_type_name", func(row int) string {
			d, reference := at(row)
			return d.Graph.FieldTypes[reference.Field]
		}),
		restored("deobfuscated_field_name", names),
	})
}

// dominance is what an object, or a class's objects together, dominate.
type dominance struct {
	id, above, depth     int
	count, size, natives int64
}

func (d *dominance) add(other dominance) {
	d.count, d.size, d.natives = d.count+other.count, d.size+other.size, d.natives+other.natives
}

// dominatorTree has each object before those that it dominates.
func (all dumps) dominatorTree() (tree []dominance) {
	for _, d := range all[:len(all)-1] {
		first, places := len(tree), make([]int32, d.Graph.Len())
		for o, above := range d.retention().Tree() {
			node := dominance{d.firstObject + int(o), -1, 1, 1, d.Graph.Size(o), d.Graph.NativeSize(o)}
			if places[o] = int32(len(tree)); above != heap.Null {
				node.above, node.depth = d.firstObject+int(above), tree[places[above]].depth+1
			}
			tree = append(tree, node)
		}
		for _, node := range slices.Backward(tree[first:]) {
			if node.above >= 0 {
				tree[places[node.above-d.firstObject]].add(node)
			}
		}
	}
	return tree
}

func dominanceColumns(rows *derived[dominance]) []vtab.Column {
	return []vtab.Column{
		integer("dominated_obj_count", func(row int) int64 { return rows.at(row).count }),
		integer("dominated_size_bytes", func(row int) int64 { return rows.at(row).size }),
		integer("dominated_native_size_bytes", func(row int) int64 { return rows.at(row).natives }),
	}
}

func dominatorTable(t *trace.Trace) vtab.Table {
	tree := derive(dumpsOf(t).dominatorTree)
	return tree.table([]vtab.Column{
		integer("id", func(row int) int { return tree.at(row).id }),
		optional("idom_id", -1, func(row int) int { return tree.at(row).above }),
	}, dominanceColumns(tree), []vtab.Column{integer("depth", func(row int) int { return tree.at(row).depth })})
}

// classDominanceTable counts an object once, however many of a class's objects dominate it.
func classDominanceTable(t *trace.Trace) vtab.Table {
	all := dumpsOf(t)
	classes := derive(func() []dominance {
		sums := make([]dominance, all[len(all)-1].firstClass)
		coveredUntil := make([]int64, len(sums))
		for place, node := range all.dominatorTree() {
			d, o := all.object(node.id)
			if class := d.firstClass + int(d.Graph.ClassOf(o)); int64(place) >= coveredUntil[class] {
				sums[class].add(node)
				coveredUntil[class] = int64(place) + node.count
			}
		}
		return sums
	})
	return classes.table([]vtab.Column{vtab.RowNumber("type_id")}, dominanceColumns(classes))
}
