package timeline

import (
	"cmp"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/treeview"
	"github.com/capture/capture/internal/render/doc"
)

// Room bounds a picture: the slices and states of its first timeline, and the lines of its tree.
type Room struct{ Pieces, Lines int }

// Alone is the room for the one picture of a page.
var Alone = Room{Pieces: mostPieces, Lines: 1000}

// TreeOf returns the view of a finding's tree. Its Tree is nil if the finding has none.
func TreeOf(f *finding.Finding, title string) treeview.View {
	if f.Tree == nil {
		return treeview.View{}
	}
	return treeview.View{Words: finding.Words{Home: f.Tree.Process}, Title: title, Tree: f.Tree, Cause: f.Cause.Key, Usual: f.Usual, UsualTitle: "smooth"}
}

// PictureOf draws a finding's typical case, and lays out a view of its tree with the place of each part.
func PictureOf(s *analysis.Scope, f *finding.Finding, tree treeview.View, room Room) doc.Picture {
	picture, l := doc.Picture{TraceStart: s.Trace.Span.Start}, locator{subject: newSubject(s, f), room: room}
	var locate treeview.Locate
	if first := l.typical(room.Pieces); first.Timeline != nil {
		l.drawings, locate = []drawing{first}, l.locate
	}
	if tree.Tree != nil {
		if len(f.Cases) > 1 {
			l.typicalTree = s.Diagnoser.Folder().Fold(f.Typical...)
			l.typicalTree = cmp.Or(l.typicalTree.Child(tree.Tree.Key), l.typicalTree) // a slice may be the top
		}
		picture.Tree = tree.Bars(room.Lines, locate)
	}
	for _, d := range l.drawings {
		picture.Timelines = append(picture.Timelines, d.Timeline)
	}
	return picture
}

// locator finds the parts of a tree in its timelines. A tree sums all of a finding's cases, so for a part
// that the typical one lacks it draws another.
type locator struct {
	subject
	room     Room
	drawings []drawing
	// typicalTree is nil if there is only one case.
	typicalTree *cause.Node
}

// mostTimelines bounds those of one picture.
const mostTimelines = 12

func (l *locator) locate(chain cause.Chain) *doc.Place {
	if len(chain) == 0 {
		return &doc.Place{Lane: l.drawings[0].laneOf[l.thread], During: l.drawings[0].Timeline[0].Focus}
	}
	var typical cause.Chain
	for n := l.typicalTree; n != nil && len(typical) < len(chain); {
		if n = n.Child(chain[len(typical)].Key); n != nil {
			typical = append(typical, n)
		}
	}
	if len(typical) == len(chain) {
		if place := l.placeIn(0, typical); place != nil {
			return place
		}
	}
	for i := range l.drawings {
		if place := l.placeIn(i, chain); place != nil {
			return place
		}
	}
	legs := l.finding.CaseAt(chain.End().Longest.Ts)
	if legs == nil || len(l.drawings) == mostTimelines {
		return nil
	}
	l.drawings = append(l.drawings, l.another(legs, l.room.Pieces/mostTimelines))
	return l.placeIn(len(l.drawings)-1, chain)
}

// placeIn gives the longest occasion of a chain's end, if a drawing shows it. One whose thread has no lane
// lies in that of the nearest thread that waited for it.
func (l *locator) placeIn(index int, chain cause.Chain) *doc.Place {
	d, longest := l.drawings[index], chain.End().Longest
	if focus := d.Timeline[0].Focus; longest.Ts < focus.Ts || longest.Ts >= focus.End() {
		return nil
	}
	place := &doc.Place{Timeline: index, Lane: d.laneOf[l.thread], During: doc.BandOf(longest.Ts, longest.End)}
	for _, n := range chain {
		if lane, isDrawn := d.laneOf[n.Longest.Thread]; isDrawn {
			place.Lane = lane
		}
	}
	return place
}
