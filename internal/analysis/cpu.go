package analysis

// CPU is who used the processors, and how fast they ran.
type CPU struct {
	Cores int `json:"cores"`
	// Total is the running time of all threads, and Busy its share of all cores' time. They are nil
	// without scheduling data.
	Total *Duration `json:"total_ms,omitempty"`
	Busy  *Percent  `json:"busy_pct,omitempty"`
	// App is the running time of the app's threads. It is nil without an app.
	App *Duration `json:"app_ms,omitempty"`
	// Processes are the device's busiest, and Threads the app's, or without an app the device's.
	Processes []ProcessCPU `json:"processes,omitempty"`
	Threads   []ThreadCPU  `json:"threads,omitempty"`
	// Clusters group the cores that share a clock.
	Clusters []Cluster `json:"clusters,omitempty"`
}

// ProcessCPU is a process's running time. Share is of one core over the trace, so it can pass 100.
type ProcessCPU struct {
	ProcessRef
	Time  Duration `json:"cpu_ms"`
	Share Percent  `json:"core_pct"`
}

// ThreadCPU is a thread's running time, and the time that it waited for a CPU.
type ThreadCPU struct {
	ThreadRef
	Time     Duration `json:"cpu_ms"`
	Share    Percent  `json:"core_pct"`
	Runnable Duration `json:"runnable_ms"`
}

// Cluster is cores that ran at the same frequencies.
type Cluster struct {
	Cores []int `json:"cores"`
	Frequency
}

// Frequency is how long a clock spent at each speed.
type Frequency struct {
	MeanMHz float64 `json:"mean_mhz"`
	// Residency is in order of frequency.
	Residency []Residency `json:"residency"`
}

// Residency is the time spent at one frequency.
type Residency struct {
	MHz   float64  `json:"mhz"`
	Time  Duration `json:"time_ms"`
	Share Percent  `json:"time_pct"`
}
