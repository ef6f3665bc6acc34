package page

import (
	"fmt"
	"html/template"

	"github.com/capture/capture/internal/render/doc"
)

// picture is a tree, and the JSON of its timelines.
type picture struct {
	// Tree may be nil.
	Tree      *tree
	Timelines []template.JS
	// Anchor, if not empty, is that of the first timeline.
	Anchor string
	// LeftOut names what there was no room for.
	LeftOut string
}

type tree struct {
	Columns []string
	Top     branch
}

// branch is a line of a tree. Its bar begins where that of the part before it ends. Left and Width are percentages.
type branch struct {
	Label           string
	Figures         []string
	Depth           int
	Left, Width     float64
	Colour          doc.Colour
	IsCause, IsOpen bool
	// Place is a timeline, a lane, a start and a length, as tree.js reads them. It may be "".
	Place    string
	Branches []branch
}

// picture gives the room to those that ask first, and to a tree before its timelines.
func (limit limits) picture(from doc.Picture) *picture {
	take := func(size int) bool {
		fits := size <= *limit.pictureBytes
		if fits {
			*limit.pictureBytes -= size
		}
		return fits
	}
	p := &picture{}
	if from.Tree != nil && !take(bytesOf(from.Tree.Top)) {
		return &picture{LeftOut: "tree"}
	}
	for _, timeline := range from.Timelines {
		data := timelineData(timeline, from.TraceStart)
		if !take(len(data)) {
			break
		}
		p.Timelines = append(p.Timelines, data)
	}
	if len(p.Timelines) == 0 && len(from.Timelines) > 0 {
		p.LeftOut = "timeline"
	}
	if from.Tree != nil {
		p.Tree = newTree(*from.Tree, from.Timelines[:len(p.Timelines)])
	}
	return p
}

// bytesOf is about what a branch takes in a page.
func bytesOf(b doc.Branch) int {
	const markup = 230
	size := markup + len(b.Label)
	for _, inner := range b.Branches {
		size += bytesOf(inner)
	}
	return size
}

// newTree leads only to the timelines that it is given.
func newTree(from doc.Tree, timelines []doc.Timeline) *tree {
	var lay func(from doc.Branch, depth int, left float64) branch
	lay = func(from doc.Branch, depth int, left float64) branch {
		b := branch{
			Label: pageText(from.Label), Figures: from.Figures, Depth: depth, Left: hundredths(left), Width: hundredths(from.Share),
			Colour: from.Colour, IsCause: from.IsCause, IsOpen: !from.IsFolded,
		}
		if at := from.Place; at != nil && at.Timeline < len(timelines) {
			b.Place = fmt.Sprint(at.Timeline, at.Lane, at.During.Ts-timelines[at.Timeline][0].Shown.Ts, int64(at.During.Dur))
		}
		for _, inner := range from.Branches {
			b.Branches, left = append(b.Branches, lay(inner, depth+1, left)), left+inner.Share
		}
		return b
	}
	return &tree{from.Columns, lay(from.Top, 0, 0)}
}
