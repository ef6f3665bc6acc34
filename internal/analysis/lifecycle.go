package analysis

// Lifecycle is what befell the app's processes during the trace.
type Lifecycle struct {
	// Events are in time order.
	Events []LifeEvent `json:"events"`
}

// LifeEventKind says what befell a process.
type LifeEventKind string

// The kinds of event.
const (
	Started   LifeEventKind = "started"
	Restarted LifeEventKind = "restarted" // started after an earlier process of its name ended
	Died      LifeEventKind = "died"
	Crashed   LifeEventKind = "crashed"
	ANR       LifeEventKind = "anr"
)

// LifeEvent is one thing that befell a process.
type LifeEvent struct {
	Kind LifeEventKind `json:"kind"`
	ProcessRef
	Ts int64 `json:"ts_ns"`
	// Detail is the exception, the signal, or the system's reason, where the trace gives one.
	Detail string `json:"detail,omitempty"`
}
