package trace

import "strings"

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
	// StartsAtBoot says that a Start of 0 is known.
	StartsAtBoot bool
	IsKernel     Maybe
	MainThread   ThreadID // or NoThread
	Threads      []ThreadID
}

// CommLength is how much of a thread's name the kernel keeps.
const CommLength = 15

// IsCutFrom reports whether the kernel's name may be what is left of a longer one. ART keeps the end of a dotted name,
// and the kernel the start of any other.
func IsCutFrom(comm, name string) bool {
	return len(comm) == CommLength && (strings.HasPrefix(name, comm) || strings.HasSuffix(name, comm))
}

// IsAppUID reports whether a uid is an installed app's, for any Android user. Many unrelated daemons share the others.
func IsAppUID(uid int32) bool {
	const firstApp = 10000
	return uid%usersRange >= firstApp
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
