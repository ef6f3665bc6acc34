package analysis

import (
	"cmp"
	"fmt"
)

// ProcessRef names a process.
type ProcessRef struct {
	Pid     int    `json:"pid"`
	Process string `json:"process,omitempty"`
	// User is the Android user who runs the process, such as 10 for a work profile.
	User int `json:"user,omitempty"`
}

// ProcessLabel gives the process's name and pid: "com.example (4242)", "com.example (4243, user 10)".
func (r ProcessRef) ProcessLabel() string {
	if r.User != 0 && r.Process != "" {
		return fmt.Sprintf("%s (%d, user %d)", r.Process, r.Pid, r.User)
	}
	return label(r.Process, "process", r.Pid)
}

// ThreadRef names a thread. Pid is 0 if its process is unknown.
type ThreadRef struct {
	Pid     int    `json:"pid,omitempty"`
	Process string `json:"process,omitempty"`
	User    int    `json:"user,omitempty"`
	Tid     int    `json:"tid"`
	Thread  string `json:"thread,omitempty"`
}

// IsMain reports whether this is a process's main thread.
func (r ThreadRef) IsMain() bool { return r.Pid != 0 && r.Pid == r.Tid }

// ProcessRef names the thread's process.
func (r ThreadRef) ProcessRef() ProcessRef { return ProcessRef{r.Pid, r.Process, r.User} }

// ProcessName names the thread's process, by its pid if it has no name.
func (r ThreadRef) ProcessName() string { return cmp.Or(r.Process, r.ProcessRef().ProcessLabel()) }

// ThreadLabel gives the thread's name and tid: "RenderThread (4250)", "main (4242)".
func (r ThreadRef) ThreadLabel() string {
	if r.IsMain() {
		return label("main", "", r.Tid)
	}
	return label(r.Thread, "thread", r.Tid)
}

func label(name, kind string, id int) string {
	if id == 0 && name != "" {
		return name
	}
	if name == "" {
		return fmt.Sprintf("%s %d", kind, id)
	}
	return fmt.Sprintf("%s (%d)", name, id)
}
