package viewer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/model/trace"
)

// View is what the UI shows once the trace has loaded. The zero value is the whole trace.
type View struct {
	// Episode, unless it is zero, is brought into view.
	Episode trace.Span
	// Selected, unless it is zero, is the slice to select.
	Selected Slice
	Pinned   []Thread
	Tracks   []Track
	// Bounds, unless empty, are the trace's. The UI ignores a zoom that passes them.
	Bounds trace.Span
}

// Slice names one as the UI has it. The UI selects the first whose Ts and Dur both match, on any track.
type Slice struct {
	// Dur is -1 if it never ended.
	Ts, Dur  trace.Nanos
	Pid, Tid int
}

// Thread names a track to pin.
type Thread struct {
	Name string
	Tid  int
}

// Track is slices that the trace itself does not have.
type Track struct {
	Title string
	Marks []Mark
}

// Mark is a slice of a Track.
type Mark struct {
	trace.Span
	Name string
}

// visible adds what led up to the episode and what it delayed, which are part of the answer.
func (v View) visible() trace.Span {
	const aroundAnInstant = 100e6
	margin := max(v.Episode.Dur()/4, 2e6)
	if v.Episode.Dur() <= 0 {
		margin = aroundAnInstant
	}
	visible := trace.Span{Start: max(1, v.Episode.Start-margin), End: v.Episode.End + margin}
	// At the trace's ends the UI may count other events than we do.
	slack := min(1e6, v.Bounds.Dur()/100)
	if inside := (trace.Span{Start: v.Bounds.Start + slack, End: v.Bounds.End - slack}); visible.Overlap(inside) > 0 {
		return visible.Clip(inside)
	}
	return visible
}

func (v View) parameters() url.Values {
	parameters := url.Values{}
	set := func(name string, value int64) {
		if value != 0 {
			parameters.Set(name, strconv.FormatInt(value, 10))
		}
	}
	if v.Episode != (trace.Span{}) {
		set("visStart", v.visible().Start)
		set("visEnd", v.visible().End)
	}
	set("ts", v.Selected.Ts)
	set("dur", v.Selected.Dur)
	set("pid", int64(v.Selected.Pid))
	set("tid", int64(v.Selected.Tid))
	if commands := v.commands(); len(commands) > 0 {
		text, _ := json.Marshal(commands) // strings always marshal
		parameters.Set("startupCommands", string(text))
	}
	return parameters
}

// command is one that the UI runs once the trace has loaded, from v52. An older UI ignores them all.
type command struct {
	ID   string   `json:"id"`
	Args []string `json:"args"`
}

// commands add the tracks, which the UI pins by itself, and then pin the threads.
func (v View) commands() (commands []command) {
	for _, track := range v.Tracks {
		if len(track.Marks) > 0 {
			commands = append(commands, command{"dev.perfetto.AddDebugSliceTrack", []string{track.query(), track.Title}})
		}
	}
	for _, thread := range v.Pinned { // the UI names a thread's tracks "NAME TID"
		pattern := fmt.Sprintf(`^%s %d\b`, cmp.Or(regexp.QuoteMeta(thread.Name), "Thread"), thread.Tid)
		commands = append(commands, command{"dev.perfetto.PinTracksByRegex", []string{pattern}})
	}
	return commands
}

// query gives the marks as SQL. Their times count from the first, which keeps an address short.
func (t Track) query() string {
	const longestName = 120
	var rows []string
	for _, mark := range t.Marks {
		name := strings.ReplaceAll(grid.Shorten(safetext.Line(mark.Name), longestName), "'", "''")
		rows = append(rows, fmt.Sprintf("(%d,%d,'%s')", mark.Start-t.Marks[0].Start, mark.Dur(), name))
	}
	return fmt.Sprintf("SELECT %d+column1 AS ts,column2 AS dur,column3 AS name FROM (VALUES %s)", t.Marks[0].Start, strings.Join(rows, ","))
}
