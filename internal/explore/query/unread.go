package query

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/model/trace"
)

// Unread names what a trace has that the script's tables lack, where trace_processor's may not.
func (s *Script) Unread(t *trace.Trace) (names []string) {
	n := s.needs()
	shown := n.subjects()
	if shown&trace.FigureRows != 0 {
		figures := n.figuresAskedFor()
		if len(figures) == 0 {
			names = append(names, "the rows of stats and metadata other than those of the device, the session and its losses")
		} else {
			names = lackingFigures(t, figures)
		}
		if n.uses("metadata") && (len(figures) == 0 || slices.Contains(figures, trace.ConfigText)) {
			shown |= trace.ConfigRow
		}
	}
	if shown&trace.ArgRows != 0 && shown&(trace.AnySlices|trace.FrameRows|trace.TrackArgs|trace.TaskArgs|trace.CounterArgs) == 0 {
		names = append(names, "the arguments of tables that the SQL does not name")
	}
	if shown&trace.TrackArgs != 0 {
		names = append(names, n.tracksLackingArguments(t)...)
	}
	for _, unread := range t.Contents.Unread {
		if unread.Subjects&shown != 0 {
			names = append(names, unread.Name)
		}
	}
	for column, subjects := range emptyColumns(t) {
		if shown&subjects != 0 && n.names[column] {
			names = append(names, "the column "+column)
		}
	}
	// Other formats only count what they pass over, so it may belong anywhere.
	if !t.Format.IsSystemTrace() && shown&trace.AnyRows != 0 {
		names = append(names, slices.Sorted(maps.Keys(t.Contents.Skipped))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// warning says what Unread lists, or is empty.
func (s *Script) warning(t *trace.Trace) string {
	const mostNamed = 12
	names := s.Unread(t)
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return prose.After("has what is not in these tables, and may be in trace_processor's: ", strings.Join(names, ", "))
}

// emptyColumns has those that trace_processor fills and we do not, with the subjects of their tables.
func emptyColumns(t *trace.Trace) map[string]trace.Subjects {
	columns := map[string]trace.Subjects{"description": trace.FigureRows}
	if len(t.TracksOfType(trace.MemoryTrack)) > 0 {
		columns["description"] |= trace.TaskCounters
	}
	if t.Format == trace.HeapDumpFormat {
		for _, column := range []string{"kind", "location", "field_type_name", "heap_type"} {
			columns[column] = trace.HeapRows
		}
	}
	return columns
}

// subjects returns what the script's tables are made of. Arguments count as those of the tables that it has them from.
func (n *needs) subjects() (shown trace.Subjects) {
	for _, table := range tables.All() {
		if n.uses(table.Name) {
			shown |= table.Shows
		}
	}
	if n.names["extract_arg"] {
		shown |= trace.ArgRows
	}
	if n.names["dimension_arg_set_id"] || n.names["source_arg_set_id"] {
		if shown |= trace.TrackArgs; !n.names["arg_set_id"] {
			shown &^= trace.ArgRows
		}
	}
	if shown&trace.ArgRows != 0 && shown&trace.TaskRows != 0 {
		shown |= trace.TaskArgs
	}
	if shown&trace.ArgRows != 0 && n.uses("counter") {
		shown |= trace.CounterArgs
	}
	if shown&trace.RawRows != 0 && shown&trace.ArgRows != 0 {
		if shown |= trace.RawArgs; shown&(trace.AnySlices|trace.FrameRows|trace.AnyCounters) == 0 {
			shown &^= trace.ArgRows
		}
	}
	return shown
}

// figureName matches a text that may be the name of a row of stats or metadata, or a pattern for some.
var figureName = regexp.MustCompile(`^[\w*%-]*[_*%][\w*%-]*$`)

// figuresAskedFor lists such texts of the script's.
func (n *needs) figuresAskedFor() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.texts)), func(text string) bool { return !figureName.MatchString(text) || text == "data_loss" })
}

// lackingFigures lists those of the names that the reader does not look for. A pattern may match any.
func lackingFigures(t *trace.Trace, names []string) (lacking []string) {
	for _, name := range names {
		if _, isMetadata := t.Figures.Metadata[name]; !isMetadata && t.Figures.Stats[name] == nil {
			lacking = append(lacking, "rows of stats or metadata named "+name)
		}
	}
	return lacking
}

// tracksLackingArguments goes by the types that the script names, if it names any.
func (n *needs) tracksLackingArguments(t *trace.Trace) (names []string) {
	choosesTypes := slices.ContainsFunc(slices.Collect(maps.Keys(n.texts)), tables.HasAllArguments) ||
		slices.ContainsFunc(t.Tracks, func(track trace.Track) bool { return n.texts[track.Type] })
	for _, track := range t.Tracks {
		if !tables.HasAllArguments(track.Type) && (!choosesTypes || n.texts[track.Type]) {
			names = append(names, "the arguments of "+track.Type+" tracks")
		}
	}
	return names
}
