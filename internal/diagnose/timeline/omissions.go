package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/render/doc"
)

// omissions is what a moment leaves out.
type omissions struct {
	// short counts the pieces that there was no room for, of which the longest took shortUpTo.
	short, deep, endless int
	shortUpTo            units.Duration
	// mergedUnder is the length below which thread states are joined.
	mergedUnder units.Duration
}

// thin keeps the longest pieces of the lanes. Up to half of the room goes to the cause, however short its pieces are.
func (o *omissions) thin(lanes []doc.Lane, room int) {
	var all []*doc.Piece
	for _, lane := range lanes {
		for i := range lane.Pieces {
			all = append(all, &lane.Pieces[i])
		}
	}
	if len(all) <= room {
		return
	}
	slices.SortStableFunc(all, func(a, b *doc.Piece) int { return cmp.Compare(b.Dur, a.Dur) })
	kept := map[*doc.Piece]bool{}
	for _, piece := range all {
		if piece.IsCause && len(kept) < room/2 || piece.Colour == doc.Deadline {
			kept[piece] = true
		}
	}
	for _, piece := range all {
		if len(kept) < room {
			kept[piece] = true
		} else if !kept[piece] {
			o.short, o.shortUpTo = o.short+1, max(o.shortUpTo, piece.Dur)
		}
	}
	for i, lane := range lanes {
		lanes[i].Pieces = nil
		for n := range lane.Pieces {
			if kept[&lane.Pieces[n]] {
				lanes[i].Pieces = append(lanes[i].Pieces, lane.Pieces[n])
			}
		}
	}
}

func (o omissions) String() string {
	var left, sentences []string
	if o.short > 0 {
		left = append(left, fmt.Sprintf("%s of up to %s", units.Count(o.short, "slice"), o.shortUpTo.Precise()))
	}
	if o.deep > 0 {
		left = append(left, fmt.Sprintf("%s nested more than %d deep", units.Count(o.deep, "slice"), maxDepth))
	}
	if o.endless > 0 {
		left = append(left, units.Count(o.endless, "slice")+" whose end was lost")
	}
	if len(left) > 0 {
		sentences = append(sentences, "Left out: "+prose.JoinAnd(left)+".")
	}
	if o.mergedUnder > 0 {
		sentences = append(sentences, fmt.Sprintf("Thread states shorter than %s are drawn together.", o.mergedUnder.Precise()))
	}
	return strings.Join(sentences, " ")
}
