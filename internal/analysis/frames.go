package analysis

// Frames is how smoothly the app drew.
type Frames struct {
	// FromTimeline says that SurfaceFlinger judged the frames. Otherwise a frame is janky when its
	// work outlasts Budget.
	FromTimeline bool `json:"from_timeline"`
	// Budget is the time that a frame was usually given.
	Budget Duration `json:"budget_ms"`
	FrameStats
	// Kinds count the janky frames by reason, commonest first. A frame may have several.
	Kinds []JankKind `json:"jank_kinds,omitempty"`
	// Processes are those that drew, the most janky first.
	Processes []ProcessFrames `json:"processes"`
	// Worst are the slowest janky frames, slowest first.
	Worst []Frame `json:"worst,omitempty"`
	// Times has every frame's duration in ms, and JankyTimes those of the janky ones.
	Times      Series `json:"-"`
	JankyTimes Series `json:"-"`
}

// FrameStats sums up a set of frames.
type FrameStats struct {
	Count     int      `json:"count"`
	Janky     int      `json:"janky"`
	JankShare Percent  `json:"jank_pct"`
	P50       Duration `json:"p50_ms"`
	P90       Duration `json:"p90_ms"`
	P99       Duration `json:"p99_ms"`
	Max       Duration `json:"max_ms"`
}

// ProcessFrames sums up one process's frames.
type ProcessFrames struct {
	ProcessRef
	FrameStats
}

// JankKind counts the frames that were late for one reason.
type JankKind struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
}

// Frame is one slow frame.
type Frame struct {
	ProcessRef
	// ID is the vsync id, from Android 12.
	ID  int64    `json:"id,omitempty"`
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	// Budget is the time that it was given.
	Budget Duration `json:"budget_ms"`
	Jank   string   `json:"jank"`
	// Dur splits into these: the UI thread starting late, the UI thread's work, the render thread's
	// work after that, and the GPU and buffer queue. They are absent without the app's slices.
	Delay        *Duration `json:"start_delay_ms,omitempty"`
	UIThread     *Duration `json:"ui_thread_ms,omitempty"`
	RenderThread *Duration `json:"render_thread_ms,omitempty"`
	AfterDraw    *Duration `json:"after_draw_ms,omitempty"`
	// Breakdown follows the UI thread until it hands the frame over, and then the render thread.
	Breakdown
}
