package analysis

// Memory is what the app and the device held.
type Memory struct {
	// Processes are the app's, or without an app the largest; largest first.
	Processes []ProcessMemory `json:"processes,omitempty"`
	// DeviceTotal and DeviceAvailable are the kernel's MemTotal and MemAvailable.
	DeviceTotal     *Bytes `json:"device_total_bytes,omitempty"`
	DeviceAvailable *Level `json:"device_available,omitempty"`
	// KillCount counts the low-memory kills on the whole device. Kills are the first of them.
	KillCount int    `json:"low_memory_kill_count,omitempty"`
	Kills     []Kill `json:"low_memory_kills,omitempty"`
	// HeapDumps are Java heap graphs, which the Perfetto UI can explore.
	HeapDumps []HeapDump `json:"heap_dumps,omitempty"`
}

// ProcessMemory is one process's memory. What the trace lacks is nil.
type ProcessMemory struct {
	ProcessRef
	RSS      *Level `json:"rss,omitempty"`
	Anon     *Level `json:"anon,omitempty"`
	File     *Level `json:"file,omitempty"`
	Swap     *Level `json:"swap,omitempty"`
	JavaHeap *Level `json:"java_heap,omitempty"`
}

// Level sums up an amount of memory over time.
type Level struct {
	First  Bytes `json:"first_bytes"`
	Last   Bytes `json:"last_bytes"`
	Min    Bytes `json:"min_bytes"`
	Peak   Bytes `json:"peak_bytes"`
	PeakTs int64 `json:"peak_ts_ns"`
	// Series is in bytes.
	Series Series `json:"-"`
}

// Kill is a process that was killed to free memory.
type Kill struct {
	ProcessRef
	Ts     int64  `json:"ts_ns"`
	Reason string `json:"reason,omitempty"`
	// OOMScore is the process's oom_score_adj: 0 in the foreground, from 900 when cached.
	OOMScore *int `json:"oom_score_adj,omitempty"`
}

// HeapDump notes a Java heap graph.
type HeapDump struct {
	ProcessRef
	Ts    int64 `json:"ts_ns"`
	Size  Bytes `json:"size_bytes"`
	Whole bool  `json:"whole"`
}
