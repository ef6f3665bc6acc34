package analysis

import (
	"fmt"
	"path"
	"strings"

	"github.com/capture/capture/internal/verdict"
)

// Report is what a trace says about an app. A topic's field is nil when the topic was not asked for,
// or when the trace has no data for it; NotMeasured then says why.
//
// Times named Ts are nanoseconds on the trace's clock. Text from the trace is kept as it is.
type Report struct {
	Trace   TraceInfo       `json:"trace"`
	Verdict verdict.Verdict `json:"verdict"`
	// App is nil when the report covers the whole device.
	App *App `json:"app,omitempty"`
	// Findings are in order, the worst first.
	Findings []Finding `json:"findings"`

	Lifecycle  *Lifecycle  `json:"lifecycle,omitempty"`
	Startup    *Startups   `json:"startup,omitempty"`
	Frames     *Frames     `json:"frames,omitempty"`
	Contention *Contention `json:"contention,omitempty"`
	Slices     *Slices     `json:"slices,omitempty"`
	Binder     *Binder     `json:"binder,omitempty"`
	CPU        *CPU        `json:"cpu,omitempty"`
	GC         *GC         `json:"gc,omitempty"`
	Runtime    *Runtime    `json:"runtime,omitempty"`
	Stacks     *Stacks     `json:"stacks,omitempty"`
	Memory     *Memory     `json:"memory,omitempty"`
	GPU        *GPU        `json:"gpu,omitempty"`
	Power      *Power      `json:"power,omitempty"`

	// Only lists the topics that were asked for by name, and is empty when all were.
	Only []Topic `json:"only,omitempty"`
	// NotMeasured gives the reason for each topic, or metric of a topic, that is absent.
	NotMeasured map[string]string `json:"not_measured,omitempty"`
	Metrics     Metrics           `json:"metrics"`
	Budgets     []BudgetResult    `json:"budgets,omitempty"`
}

// TraceInfo says which trace a report is about.
type TraceInfo struct {
	// Path is as the user gave it, if the trace came from a file.
	Path        string   `json:"path,omitempty"`
	UUID        string   `json:"uuid,omitempty"`
	Start       int64    `json:"start_ns"`
	Dur         Duration `json:"duration_ms"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	SDK         int      `json:"sdk,omitempty"`
	// Simulated reports that the simulator made the trace, so its figures describe no real device.
	Simulated bool `json:"simulated,omitempty"`
}

// At gives a trace time as the Perfetto UI's ruler does, from the start of the trace: "1.234 s".
func (i TraceInfo) At(ts int64) string { return fmt.Sprintf("%.3f s", Duration(ts-i.Start).Seconds()) }

// ProcessRef names a process.
type ProcessRef struct {
	Pid     int    `json:"pid"`
	Process string `json:"process,omitempty"`
}

// ProcessLabel gives the process's name and pid: "com.example (4242)".
func (r ProcessRef) ProcessLabel() string { return label(r.Process, "process", r.Pid) }

// ThreadRef names a thread. Pid is 0 if its process is unknown.
type ThreadRef struct {
	Pid     int    `json:"pid,omitempty"`
	Process string `json:"process,omitempty"`
	Tid     int    `json:"tid"`
	Thread  string `json:"thread,omitempty"`
}

// IsMain reports whether this is a process's main thread.
func (r ThreadRef) IsMain() bool { return r.Pid != 0 && r.Pid == r.Tid }

// ThreadLabel gives the thread's name and tid: "RenderThread (4250)", "main (4242)".
func (r ThreadRef) ThreadLabel() string {
	if r.IsMain() {
		return label("main", "", r.Tid)
	}
	return label(r.Thread, "thread", r.Tid)
}

// ProgramName drops the folder from a native process's name.
func ProgramName(process string) string {
	if strings.HasPrefix(process, "/") {
		return path.Base(process)
	}
	return process
}

func label(name, kind string, id int) string {
	if name == "" {
		return fmt.Sprintf("%s %d", kind, id)
	}
	return fmt.Sprintf("%s (%d)", name, id)
}
