package doc

import (
	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
)

// Timeline is moments of one length, which stand side by side.
type Timeline []Moment

// Moment is a span of a trace, drawn as lanes.
type Moment struct {
	Title string
	// Shown is the span that is drawn, and Focus the part of it that is spoken of.
	Shown, Focus Band
	Lanes        []Lane
	Arrows       []Arrow
	// Note says what was left out.
	Note string
}

// Lane is what one thread did, or what else went on.
type Lane struct {
	// Aside, if not empty, says what part it has in the cause.
	Name, Aside string
	// States make one thin row. Pieces nest below it.
	States, Pieces []Piece
	// Level, if it has points, is a quantity to draw. Each value holds until the next.
	Level series.Series
}

// Piece is a slice, a state or an event.
type Piece struct {
	Ts  int64
	Dur units.Duration
	// Depth is its row. Pieces of one row come in time order.
	Depth        int
	Name, Detail string
	// Colour may be "", for a tint that goes by Name.
	Colour  Colour
	IsCause bool
}

// Deadline is the colour of a piece without length that is drawn as a line across all lanes.
const Deadline Colour = "deadline"

// Arrow goes from a lane that waited to the lane that it waited for.
type Arrow struct {
	From, To int
	During   Band
}

// Marks is rows of spans on one axis.
type Marks struct {
	Axis Axis
	Rows []MarkRow
	// Shaded lies behind all rows.
	Shaded []Band
}

// MarkRow is the spans of one thing, in time order.
type MarkRow struct {
	Label, Value string
	// Anchor, if not empty, is the part of the page that the label links to.
	Anchor string
	Colour Colour
	Bands  []Band
}
