package scene

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

// JavaApp writes what ART does for com.example. Its times are milliseconds into a trace of 10 s.
// No public trace has a mark-compact collection or Java allocations, so these follow ART's source.
type JavaApp struct {
	*tracegen.Trace
	Main, Daemon, Worker *tracegen.Thread
}

// NewJavaApp returns an app in which nothing has happened.
func NewJavaApp() JavaApp {
	g := tracegen.New()
	main := g.Process(100, "com.example")
	main.Instant(At(0), "start")
	main.Instant(At(10000), "end")
	return JavaApp{g, main, main.Thread(101, "HeapTaskDaemon"), main.Thread(102, "decoder")}
}

// Heap writes the size of the Java heap.
func (JavaApp) Heap(thread *tracegen.Thread, millis float64, kb int64) {
	thread.Counter(At(millis), trace.HeapCounter, kb)
}

// CopyingGC writes a collection whose flip takes 3 ms, of which the first 2 are the pause.
func (a JavaApp) CopyingGC(thread *tracegen.Thread, from, to float64, name string) {
	Slice(thread, from, to, name+" concurrent copying GC")
	Slice(thread, from+1, from+4, "FlipThreadRoots")
	Slice(thread, from+1, from+4, "ThreadListFlip")
	Slice(thread, from+1.5, from+2.5, "(Paused)FlipCallback")
	Slice(thread, from+1.75, from+2, "(Paused)SetFromSpace")
	Slice(thread, from+2.5, from+3, "ResumeRunnableThreads")
	Slice(thread, from+3, from+4, "FlipOtherThreads")
	Slice(thread, from+4, to-1, "CopyingPhase")
}

// Analyze reports on the topics of the runtime.
func (a JavaApp) Analyze(t testing.TB, o analysis.Options) *analysis.Report {
	t.Helper()
	o.Apps, o.Only = []string{App}, []analysis.TopicName{"gc", "runtime", "stacks"}
	return AnalyzeBytes(t, a.Bytes(), o)
}
