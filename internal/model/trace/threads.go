package trace

// ThreadID is Perfetto's utid: one lifetime of a tid.
type ThreadID int32

// ProcessID is Perfetto's upid: one lifetime of a pid.
type ProcessID int32

// Special threads and processes.
const (
	IdleThread ThreadID  = 0
	NoThread   ThreadID  = -1
	NoProcess  ProcessID = -1
)

// NoUID stands for a user id that the trace does not give.
const NoUID int32 = -1

// Thread is one lifetime of a kernel thread id.
type Thread struct {
	TID     int32
	Process ProcessID // or NoProcess
	Name    string    // the last one; "" if unknown
	// Start and End are 0 unless the trace saw the thread being created, or freed.
	Start, End Nanos
	// Creator is the thread that cloned this one during the trace, or NoThread.
	Creator ThreadID
	// Track holds the thread's atrace and binder slices. It is NoTrack if there are none.
	Track TrackID
	// CPUTime is the sum of the thread's finished runs.
	CPUTime Nanos
}

// Process is one lifetime of a process id.
type Process struct {
	PID     int32
	Parent  ProcessID // or NoProcess
	Name    string    // the last one; "" if unknown
	Cmdline string
	UID     int32 // or NoUID
	// Start and End are 0 where unknown.
	Start, End Nanos
	MainThread ThreadID // or NoThread
	Threads    []ThreadID
}

// usersRange is how many uids Android gives each user.
const usersRange = 100000

// AppID returns the part of the uid that is the same for every Android user, or NoUID.
func (p *Process) AppID() int32 { return p.UID % usersRange }

// UserID returns the Android user who runs the process, or NoUID.
func (p *Process) UserID() int32 {
	if p.UID == NoUID {
		return NoUID
	}
	return p.UID / usersRange
}

// IsMainThread reports whether the thread's tid is its process's pid.
func (t *Trace) IsMainThread(id ThreadID) bool {
	thread := &t.Threads[id]
	return thread.Process != NoProcess && t.Processes[thread.Process].PID == thread.TID
}

// LowMemoryKill is a process killed by lmkd or by the kernel's low-memory killer.
type LowMemoryKill struct {
	TS      Nanos
	PID     int32
	Process ProcessID // or NoProcess
	// Reason and OOMScore are known only if HasDetails.
	Reason     string
	OOMScore   int32
	HasDetails bool
}
