// Package story writes the traces of simulated phones.
//
// Every trace tells of a news app that starts and is then scrolled. Some of its frames are slow,
// each for another reason. Only what the config asks for is written.
package story

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	us  = tracegen.Us
	ms  = tracegen.Ms
	sec = tracegen.Sec
)

// Phone is what a trace depends on besides its config. Times are on its boot clock.
type Phone struct {
	System     tracegen.System
	DebugBuild bool
	PerfHooks  bool // traced_perf may sample
	Sideloaded bool
	// GPUCounters and GPUStages say that the GPU's two data sources are registered.
	GPUCounters, GPUStages bool
	F2FSCrash              bool  // ftrace crashes traced_probes
	ProfilersFrom          int64 // when traced_perf and heapprofd have started
	Apps                   []App
	RealtimeOffset         int64
	Seed                   uint64
	Small                  bool  // few frames
	Overruns               int64 // ftrace events that the kernel loses
	Padding                int   // bytes to add to the trace
}

// NewestLevel stands for tracebox, which is newer than any phone's own Perfetto.
const NewestLevel = 99

// perfettoLevel returns the API level whose Perfetto records the trace.
func (p Phone) perfettoLevel() int {
	if p.Sideloaded {
		return NewestLevel
	}
	return p.System.SDK
}

// App is an installed package as a session finds it.
type App struct {
	tracegen.Package
	PID    int  // 0 if it is not running
	Hidden bool // it was sent to the background
	// ScreensOpened counts those that its process has leaked.
	ScreensOpened int
	// Opening, if set, is a launch that the trace begins with unless an Event brings one.
	Opening *Launch
}

// EventKind is something that happens on the phone during a session.
type EventKind int

// The kinds of event.
const (
	Launched EventKind = iota
	Killed
	ProbesCrashed
	ProbesRestarted
	Triggered
	Hung
	NotResponding
)

// Event is something done to the phone, which its trace must show.
type Event struct {
	At     int64
	Kind   EventKind
	Name   string // of the app or the trigger
	Launch Launch
	Detail string // an ANR's reason
}

// Session is a tracing session.
type Session struct {
	Phone  Phone
	Config *pb.TraceConfig
	Echo   []byte // the config as it was sent
	Start  int64
	// Abrupt says that traced frees the session without waiting for what sources write as they stop.
	Abrupt bool
}

// Recording writes a session's trace piece by piece.
type Recording struct {
	Session
	wants
	trace  *tracegen.Trace
	random *rand.Rand
	system
	apps    []*app
	front   *app // the app on the screen
	hung    *app // the one whose main thread is held
	opening bool // front's Opening is still to come
	events  []Event
	pollers []*poller
	now     int64
	frames  int
	written int64
	pieces  [][]byte // of the next part
	// statsDue is when the service next notes that its statistics are to be written.
	statsDue int64
	loss     tracegen.BufferStats
	profiles profiles
}

// Begin starts a recording.
func Begin(s Session) *Recording {
	return begin(s, s.Start)
}

// begin starts a recording whose events are kept from a later time on.
func begin(s Session, from int64) *Recording {
	r := &Recording{
		Session: s, wants: wantsOf(s.Config, s.Phone), trace: tracegen.New(),
		random: rand.New(rand.NewPCG(s.Phone.Seed, 0)), now: from + ms,
	}
	r.trace.RealtimeOffset = s.Phone.RealtimeOffset
	r.trace.Compact = r.ftrace.GetCompactSched().GetEnabled()
	r.writeHeader()
	r.castSystem()
	r.castApps()
	r.opening = r.opening && from == s.Start
	r.startPollers()
	r.startProfilers()
	return r
}

func (r *Recording) writeHeader() {
	r.trace.Clocks(r.Start)
	if !r.Config.GetBuiltinDataSources().GetDisableTraceConfig() {
		r.trace.Config(r.Echo)
	}
	if r.Phone.perfettoLevel() >= 34 {
		r.trace.UUID(r.random.Int64(), r.Start)
	}
	r.trace.System(r.Phone.System) // whatever the config says: it marks the trace as simulated
	r.service(r.Start, tracegen.TracingStarted)
	r.service(r.Start+500*us, tracegen.AllDataSourcesStarted)
	if r.ftrace != nil {
		r.trace.FtraceStats(tracegen.FtraceStats{Overruns: make([]int64, cpus), AtraceErrors: r.atraceErrors, UnknownEvents: r.unknownEvents})
	}
	if list := r.source("android.packages_list"); list != nil {
		var packages []tracegen.Package
		for _, a := range r.Phone.Apps {
			if filter := list.GetPackagesListConfig().GetPackageNameFilter(); len(filter) == 0 || slices.Contains(filter, a.Name) {
				packages = append(packages, a.Package)
			}
		}
		r.trace.Packages(packages...)
	}
}

func (r *Recording) service(ts int64, e tracegen.ServiceEvent) {
	if r.Phone.perfettoLevel() >= 30 && !r.Config.GetBuiltinDataSources().GetDisableServiceEvents() {
		r.trace.Service(ts, e)
	}
}

// Note adds events, in the order of their times.
func (r *Recording) Note(events ...Event) {
	for _, e := range events {
		r.opening = r.opening && e.Kind != Launched && e.Kind != Killed && (e.Kind != Hung || e.At > r.Start+sec)
	}
	r.events = append(r.events, events...)
}

// Until returns the next part of the trace, up to about ts.
func (r *Recording) Until(ts int64) []byte {
	r.Advance(ts)
	r.writeStats(ts)
	return r.take()
}

// Advance writes the trace up to about ts, and keeps it for the next part.
func (r *Recording) Advance(ts int64) {
	for step := min(r.now+2*sec, ts); ; step = min(step+2*sec, ts) {
		r.playUntil(step)
		if r.drain(); step == ts {
			return
		}
	}
}

func (r *Recording) take() []byte {
	r.drain()
	part := slices.Concat(r.pieces...)
	r.pieces = nil
	return part
}

// Finish returns the rest of the trace of a session that ends at ts.
func (r *Recording) Finish(ts int64) []byte {
	r.Advance(ts)
	// A session that was too short for the opening, or for any frame, still shows the app.
	if r.opening {
		r.opening = false
		r.playUntil(ts)
	}
	if r.frames == 0 && r.front != nil && r.hung == nil {
		r.scroll()
	}
	for len(r.events) > 0 && r.events[0].At <= r.now {
		r.playEvent()
	}
	end := max(ts, r.now)
	r.poll(end)
	r.finishProfiles(end)
	r.writeTrailer(end)
	return r.take()
}

func (r *Recording) playUntil(ts int64) {
	for {
		r.poll(min(r.now, ts))
		switch {
		case len(r.events) > 0 && r.events[0].At <= min(r.now+vsync, ts):
			r.playEvent()
		case r.opening:
			if launch := *r.front.Opening; r.now+launch.Duration()+50*ms < ts {
				r.opening = false
				r.launch(r.front, launch)
				continue
			}
			return
		case r.now+vsync > ts:
			return
		case r.hung != nil:
			r.stayHung(r.now + vsync)
		case r.front == nil:
			r.now += vsync
		default:
			r.scroll()
		}
	}
}

func (r *Recording) playEvent() {
	e := r.events[0]
	r.events, r.now = r.events[1:], max(r.now, e.At)
	if slices.Contains([]EventKind{Launched, Killed, Hung, NotResponding}, e.Kind) && !r.knows(e.Name) {
		return
	}
	switch e.Kind {
	case Launched:
		a := r.app(e.Name)
		a.isLaunched = a.isLaunched || e.Launch.Kind == Cold
		r.launch(a, e.Launch)
	case Killed:
		r.kill(r.app(e.Name))
	case Hung:
		r.hang(r.app(e.Name))
	case NotResponding:
		r.declareANR(r.app(e.Name), e.Detail)
	case Triggered:
		r.trace.Trigger(e.At, e.Name)
	case ProbesCrashed:
		r.wants = wants{sources: r.sourcesBesidesProbes()}
		r.pollers = slices.DeleteFunc(r.pollers, func(p *poller) bool { return p.byProbes })
	case ProbesRestarted:
		r.trace.RestartProbes()
		r.wants, r.pollers = wantsOf(r.Config, r.Phone), nil
		r.startPollers()
	}
}

func (r *Recording) writeTrailer(end int64) {
	if r.ftrace != nil && r.Phone.Overruns > 0 {
		r.trace.LostEvents(mainCPU)
		r.trace.Switch(end, mainCPU, tracegen.Sleeping, nil)
	}
	r.trace.Flush()
	for left := r.Phone.Padding; left > 0 && len(r.Config.GetDataSources()) > 0; left -= 1 << 15 {
		noise := make([]byte, min(left, 1<<15))
		_, _ = rand.NewChaCha8([32]byte{byte(left >> 15), byte(left >> 23), byte(r.Phone.Seed)}).Read(noise) // it never fails
		r.trace.Raw(tracegen.Msg{}.Sub(900, tracegen.Msg{}.Sub(1, noise)))                                   // Perfetto's field for tests
	}
	if r.ftrace != nil {
		overruns := make([]int64, cpus)
		overruns[mainCPU] = r.Phone.Overruns
		r.trace.FtraceStats(tracegen.FtraceStats{End: true, Overruns: overruns})
	}
	r.service(end, tracegen.AllDataSourcesFlushed)
	r.service(end, tracegen.TracingDisabled)
	r.writeStats(end)
}

// writeStats ends a read of the buffers. A session that streams has statistics only in its first
// read and after each snapshot interval, so its last may have none.
func (r *Recording) writeStats(ts int64) {
	r.service(ts, tracegen.ReadBuffersCompleted)
	if ts < r.statsDue {
		return
	}
	interval := int64(cmp.Or(r.Config.GetBuiltinDataSources().GetSnapshotIntervalMs(), 10_000)) * ms
	r.statsDue = ts - (ts-r.Start)%interval + interval
	buffers := make([]tracegen.BufferStats, len(r.Config.GetBuffers()))
	for i, buffer := range r.Config.GetBuffers() {
		if i == r.mainBuffer() {
			buffers[i] = r.loss
			buffers[i].BytesWritten = r.written + r.loss.BytesOverwritten
		}
		buffers[i].Size = int64(buffer.GetSizeKb()) << 10
	}
	r.trace.Stats(buffers...)
}

func (r *Recording) drain() {
	packets := r.trace.Drain()
	r.written += int64(len(packets))
	deflate := r.Config.GetCompressionType() == pb.TraceConfig_COMPRESSION_TYPE_DEFLATE &&
		(r.Phone.perfettoLevel() >= 34 || !r.Config.GetWriteIntoFile()) && r.Phone.Padding == 0
	if deflate && len(packets) > 0 {
		packets = tracegen.Deflate(packets)
	}
	r.pieces = append(r.pieces, packets)
}

// mainBuffer returns the index of the buffer that takes ftrace, and so most of the data.
func (s Session) mainBuffer() int {
	for _, source := range s.Config.GetDataSources() {
		if source.GetConfig().GetName() == "linux.ftrace" {
			return int(source.GetConfig().GetTargetBuffer())
		}
	}
	return 0
}

// Whole returns the trace of a session that kept all in its buffers until end. If that is more than
// they hold, a ring has lost the beginning and a discarding buffer the end.
func Whole(s Session, events []Event, end int64) []byte {
	held, loss := s.held(s.Start, end)
	r := begin(s, held.from)
	r.loss = loss
	r.Note(events...)
	r.skipEvents(held.from)
	return r.Finish(held.until)
}

// FinishRing is Finish for a session whose buffers have not been read since Until, and may have filled.
func (r *Recording) FinishRing(end int64) []byte {
	held, loss := r.held(r.now, end)
	r.loss = loss
	r.skipEvents(held.from)
	r.now = held.from
	for _, p := range r.pollers {
		p.next = max(p.next, held.from)
	}
	return r.Finish(held.until)
}

type interval struct{ from, until int64 }

// held returns the part of a time that the buffers can hold, and what became of the rest.
func (s Session) held(from, until int64) (interval, tracegen.BufferStats) {
	const chunkBytes = 4096
	buffer := s.Config.GetBuffers()[s.mainBuffer()]
	size, span := int64(buffer.GetSizeKb())<<10, until-from
	kept := min(span, s.timeToFill(size, span))
	lostBytes := int64(float64(size) * float64(span-kept) / float64(max(kept, 1)))
	var loss tracegen.BufferStats
	if kept < span && buffer.GetFillPolicy() == pb.TraceConfig_BufferConfig_DISCARD {
		until, loss.ChunksDiscarded = from+kept, lostBytes/chunkBytes+1
	} else if kept < span {
		from, loss.BytesOverwritten, loss.ChunksOverwritten = until-kept, lostBytes+1, lostBytes/chunkBytes+1
	}
	return interval{from, until}, loss
}

// skipEvents applies what happened before the trace's beginning, without showing it.
func (r *Recording) skipEvents(from int64) {
	for ; len(r.events) > 0 && r.events[0].At < from; r.events = r.events[1:] {
		switch e := r.events[0]; e.Kind {
		case Launched:
			if !r.knows(e.Name) {
				continue
			}
			if r.front = r.app(e.Name); r.front.PID != e.Launch.PID {
				r.front.PID, r.front.main = e.Launch.PID, nil
			}
		case Killed:
			if r.knows(e.Name) && r.front == r.app(e.Name) {
				r.front = nil
			}
		}
	}
}

// timeToFill estimates how long the session takes to write size bytes, or returns span if that is plainly less.
func (s Session) timeToFill(size, span int64) int64 {
	const mostBytesPerMs, trial = 500, 2 * sec
	if span/ms*mostBytesPerMs < size {
		return span
	}
	r := Begin(s)
	r.opening = false
	r.Until(s.Start + trial)
	return int64(min(float64(span), float64(size)/float64(r.written)*trial))
}

// knows is false for an app that was installed after the session began.
func (r *Recording) knows(name string) bool {
	return slices.ContainsFunc(r.apps, func(a *app) bool { return a.Name == name })
}
