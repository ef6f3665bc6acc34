package cause

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Stored is a tree as a manifest keeps it, in a fifth of the room. It has a row for each node, from the top
// down and depth first: [depth, self_ms, count, kind, name, thread, process, thread_name, pool]. A row ends
// where the rest of it is as its parent's.
type Stored struct{ *Node }

// mostDepth is more than any path has: its hops, times the slices on each thread.
const mostDepth = 4000

// row points to what is kept of a node. It is a tuple, so its parts have no one type.
func (n *Node) row(depth *int) []any {
	return []any{depth, &n.Self, &n.Count, &n.Kind, &n.Name, &n.Thread, &n.Process, &n.Member, &n.IsPool}
}

// MarshalJSON writes the rows.
func (s Stored) MarshalJSON() ([]byte, error) {
	const always = 3
	var rows [][]any
	var add func(n, parent *Node, depth int)
	add = func(n, parent *Node, depth int) {
		row, inherited := n.row(&depth), parent.row(nil)
		for len(row) > always && reflect.ValueOf(row[len(row)-1]).Elem().Equal(reflect.ValueOf(inherited[len(row)-1]).Elem()) {
			row = row[:len(row)-1]
		}
		rows = append(rows, row)
		for _, child := range n.Children {
			add(child, n, depth+1)
		}
	}
	add(s.Node, &Node{}, 0)
	return json.Marshal(rows, jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSON reads them, in one pass, since a folder has thousands of trees.
func (s *Stored) UnmarshalJSON(text []byte) error {
	in := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	if open, err := in.ReadToken(); err != nil || open.Kind() != '[' {
		return errors.New("a tree has no rows")
	}
	above := []*Node{{}}
	for in.PeekKind() == '[' {
		_, _ = in.ReadToken() // which was just seen
		var depth int
		if err := json.UnmarshalDecode(in, &depth); err != nil || depth < min(len(above)-1, 1) || depth >= min(len(above), mostDepth) {
			return errors.New("a tree's row has no place in it")
		}
		above = above[:depth+1]
		parent := above[depth]
		n := &Node{Key: parent.Key, Member: parent.Member, IsPool: parent.IsPool}
		if err := readRest(in, n.row(nil)[1:]); err != nil || n.Self < 0 {
			return errors.New("a tree's row is damaged")
		}
		above = append(above, parent.adopt(n))
		for _, each := range above {
			each.Time += n.Self
		}
	}
	if end, err := in.ReadToken(); err != nil || end.Kind() != ']' || len(above) == 1 {
		return errors.New("a tree's rows are damaged")
	}
	s.Node = above[1]
	return nil
}

// readRest reads a row to its end. A later release may add to a row.
func readRest(in *jsontext.Decoder, parts []any) (err error) {
	for i := 0; err == nil && in.PeekKind() != ']'; i++ {
		if i < len(parts) {
			err = json.UnmarshalDecode(in, parts[i])
		} else {
			err = in.SkipValue()
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}
