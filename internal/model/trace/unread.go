package trace

import "slices"

// Subjects is a set of the kinds of row that trace_processor makes.
type Subjects uint32

// The subjects.
const (
	ThreadSlices Subjects = 1 << iota
	ProcessSlices
	OtherSlices // those of a CPU, a GPU or the device
	FrameRows   // the frame timeline
	TaskCounters
	OtherCounters
	SchedRows // with the threads' states
	TaskRows  // threads and processes
	ArgRows   // the arguments of slices, and any that have no subject of their own
	TrackArgs
	TaskArgs
	CounterArgs
	FlowRows
	RawRows
	RawArgs
	StackRows
	HeapRows
	LogRows
	DeviceRows // CPUs, packages and the like
	FigureRows // stats and metadata
	ConfigRow  // the one of metadata

	AnySlices   = ThreadSlices | ProcessSlices | OtherSlices
	AnyCounters = TaskCounters | OtherCounters
	// AnyRows is for what has an unknown effect.
	AnyRows = FigureRows - 1
)

// Unread is something in a file that the reader passed over.
type Unread struct {
	Name string
	// Subjects are those of which trace_processor makes or changes rows for it.
	Subjects Subjects
}

// maxUnread bounds the list, since a file can make up any number of fields.
const maxUnread = 500

// NoteUnread adds to Unread.
func (c *Contents) NoteUnread(name string, subjects Subjects) {
	i := slices.IndexFunc(c.Unread, func(u Unread) bool { return u.Name == name })
	switch {
	case i >= 0:
		c.Unread[i].Subjects |= subjects
	case len(c.Unread) < maxUnread:
		c.Unread = append(c.Unread, Unread{name, subjects})
	default:
		c.Unread[maxUnread-1] = Unread{"yet other things", c.Unread[maxUnread-1].Subjects | subjects}
	}
}

// Unread notes something that SQL's tables lack.
func (c *common) Unread(name string, subjects Subjects) {
	if !c.Options.Corrected {
		c.Trace.Contents.NoteUnread(name, subjects)
	}
}
