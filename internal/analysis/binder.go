package analysis

// Binder is the app's synchronous calls to other processes.
type Binder struct {
	Count     int      `json:"count"`
	Total     Duration `json:"total_ms"`
	MainCount int      `json:"main_thread_count"`
	MainTotal Duration `json:"main_thread_total_ms"`
	// Methods group the main thread's calls by server and method, the most time first.
	Methods []BinderMethod `json:"main_thread_methods,omitempty"`
	// Slowest are the main thread's slowest calls, slowest first.
	Slowest []BinderCall `json:"main_thread_slowest,omitempty"`
}

// BinderMethod sums up the calls of one method of one server.
type BinderMethod struct {
	Server string `json:"server"`
	// Method is "Interface.method" where the trace names it.
	Method string   `json:"method,omitempty"`
	Count  int      `json:"count"`
	Total  Duration `json:"total_ms"`
	Max    Duration `json:"max_ms"`
}

// BinderCall is one slow call.
type BinderCall struct {
	Client ThreadRef `json:"client"`
	// Server has no Tid if the trace did not see the call arrive.
	Server ThreadRef `json:"server"`
	Method string    `json:"method,omitempty"`
	// In is the client's slice around the call.
	In  string   `json:"in,omitempty"`
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	// Breakdown is that of the server's thread while it replied.
	Breakdown
}
