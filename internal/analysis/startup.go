package analysis

// Startups are the app's launches. The metrics describe the first.
type Startups struct {
	Count int `json:"count"`
	// Launches are in time order. Of very many, the first and the slowest are kept.
	Launches []Startup `json:"launches"`
}

// Startup is one launch of an app.
type Startup struct {
	Package string `json:"package"`
	Pid     int    `json:"pid,omitempty"`
	// Type is cold, warm or hot, or "" if the trace does not show it.
	Type string   `json:"type,omitempty"`
	Ts   int64    `json:"ts_ns"`
	Dur  Duration `json:"duration_ms"`
	// Unfinished reports that the trace ended first, so that Dur is a lower bound.
	Unfinished bool `json:"unfinished,omitempty"`
	// InitialDisplay and FullDisplay run from Ts to the end of the first frame, and to the end of the
	// frame that follows reportFullyDrawn.
	InitialDisplay *Duration `json:"initial_display_ms,omitempty"`
	FullDisplay    *Duration `json:"full_display_ms,omitempty"`
	// Phases split Dur by the main thread's outermost slices, in time order.
	Phases []Phase `json:"phases,omitempty"`
	// Breakdown is that of the main thread.
	Breakdown
}

// Phase is a step of a startup, such as bindApplication.
type Phase struct {
	Name string   `json:"name"`
	Dur  Duration `json:"duration_ms"`
}
