package analysis

// Slices is what the app's threads marked as their work.
type Slices struct {
	// LongCount counts the main thread's outermost slices that took longer than a frame.
	LongCount int `json:"long_count"`
	// Long are the longest of those, longest first.
	Long []LongSlice `json:"long,omitempty"`
	// Names are the names with the most self time, over all of the app's threads.
	Names []SliceTotal `json:"names"`
	// Totals is Names in full, for comparing runs.
	Totals []SliceTotal `json:"-"`
}

// LongSlice is work that kept a main thread from drawing and from taking input.
type LongSlice struct {
	ThreadRef
	Name       string   `json:"name"`
	Ts         int64    `json:"ts_ns"`
	Dur        Duration `json:"duration_ms"`
	Unfinished bool     `json:"unfinished,omitempty"`
	Breakdown
}

// SliceTotal sums up the finished slices of one name. The name leaves out what changes from run to
// run, such as a frame's id or a lock owner's tid.
type SliceTotal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Total counts recursion once. Self leaves out nested slices, and MainSelf is its part on a main thread.
	Total    Duration `json:"total_ms"`
	Self     Duration `json:"self_ms"`
	MainSelf Duration `json:"main_thread_self_ms"`
	Max      Duration `json:"max_ms"`
}
