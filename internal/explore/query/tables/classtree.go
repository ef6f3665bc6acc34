package tables

import (
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/model/trace"
)

// classPath stands for the objects whose shortest paths from a root pass the same classes.
type classPath struct {
	dump           *dump
	parent         int
	name, rootType string
	space          string
}

type classNode struct {
	classPath
	count, size, totalCount, totalSize int64
}

// classTree has each node after its parent. Native memory is a child of its own, and a chain of one class is one node.
func (all dumps) classTree() (nodes []classNode) {
	places := map[classPath]int{}
	add := func(path classPath, size int64) int {
		place, ok := places[path]
		if !ok {
			place, places[path], nodes = len(nodes), len(nodes), append(nodes, classNode{classPath: path})
		}
		nodes[place].count++
		nodes[place].size += size
		return place
	}
	for i := range len(all) - 1 {
		d := &all[i]
		nodeOf := make([]int, d.Graph.Len())
		for o, owner := range d.retention().Shortest() {
			path := classPath{d, -1, d.original.ClassName(o), d.rootType(o), d.Graph.Space(o)}
			if owner != heap.Null {
				if path.parent = nodeOf[owner]; nodes[path.parent].name == path.name {
					path = nodes[path.parent].classPath
				}
			}
			if nodeOf[o] = add(path, d.Graph.Size(o)); d.Graph.NativeSize(o) > 0 {
				add(classPath{d, nodeOf[o], "[native] " + path.name, path.rootType, "HEAP_TYPE_NATIVE"}, d.Graph.NativeSize(o))
			}
		}
	}
	for i := range slices.Backward(nodes) {
		n := &nodes[i]
		if n.totalCount, n.totalSize = n.totalCount+n.count, n.totalSize+n.size; n.parent >= 0 {
			nodes[n.parent].totalCount += n.totalCount
			nodes[n.parent].totalSize += n.totalSize
		}
	}
	return nodes
}

func classTreeTable(t *trace.Trace) vtab.Table {
	nodes := derive(dumpsOf(t).classTree)
	return nodes.table([]vtab.Column{
		integer("graph_sample_ts", func(row int) int64 { return nodes.at(row).dump.TS }),
		integer("upid", func(row int) trace.ProcessID { return max(nodes.at(row).dump.Process, 0) }),
		vtab.RowNumber("id"),
		optional("parent_id", -1, func(row int) int { return nodes.at(row).parent }),
		text("name", func(row int) string { return nodes.at(row).name }),
		text("root_type", func(row int) string { return nodes.at(row).rootType }),
		hidden("heap_type", text("", func(row int) string { return nodes.at(row).space })),
		integer("self_count", func(row int) int64 { return nodes.at(row).count }),
		integer("self_size", func(row int) int64 { return nodes.at(row).size }),
		integer("cumulative_count", func(row int) int64 { return nodes.at(row).totalCount }),
		integer("cumulative_size", func(row int) int64 { return nodes.at(row).totalSize }),
	})
}
