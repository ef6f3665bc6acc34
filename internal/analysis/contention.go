package analysis

// Contention is the time that threads spent waiting for locks. No wait is counted twice.
type Contention struct {
	// Monitors are Java's synchronized blocks and methods, and RuntimeLocks are ART's own mutexes.
	Monitors     LockTotals `json:"monitors"`
	RuntimeLocks LockTotals `json:"runtime_locks"`
	// Locks group the waits by what was held: those that held up a main thread first, then by time.
	Locks []Lock `json:"locks"`
}

// LockTotals sums up lock waits.
type LockTotals struct {
	Count     int      `json:"count"`
	Total     Duration `json:"total_ms"`
	Max       Duration `json:"max_ms"`
	MainCount int      `json:"main_thread_count"`
	MainTotal Duration `json:"main_thread_total_ms"`
}

// Lock is the waits for one of ART's locks, or for a monitor held in one method, in one process.
type Lock struct {
	ProcessRef
	// Name is that of ART's lock, or "" for a monitor.
	Name string `json:"name,omitempty"`
	// Method is where the monitor's owner was, and Source its file and line; "" if ART did not say.
	Method string `json:"owner_method,omitempty"`
	Source string `json:"owner_source,omitempty"`
	// WaiterMethod is where the longest wait that names one was.
	WaiterMethod string `json:"waiter_method,omitempty"`
	WaiterSource string `json:"waiter_source,omitempty"`
	LockTotals
	// Owners are the threads that held it, by the time that they made others wait.
	Owners []LockOwner `json:"owners,omitempty"`
	// Ts and Waiter are those of the longest wait; of a main thread's, if one waited.
	Ts     int64     `json:"ts_ns"`
	Waiter ThreadRef `json:"waiter"`
}

// LockOwner is a thread that held a lock while others waited.
type LockOwner struct {
	ThreadRef
	Count int      `json:"count"`
	Total Duration `json:"total_ms"`
}
