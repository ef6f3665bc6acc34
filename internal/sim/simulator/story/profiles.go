package story

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/tracegen"
)

// profiles is the state of the profilers.
type profiles struct {
	cpu          *tracegen.Profiler
	samplePeriod int64
	heaps        []string // that heapprofd was asked for
	// sampled says, by pid, whether traced_perf took the process for a target when it first saw it.
	sampled   map[int]bool
	heapDumps []heapDump // those that are being written
	byHeap    map[heapKey]*heapProfile
}

type heapKey struct {
	pid  int
	heap string
}

type heapProfile struct {
	profiler    *tracegen.Profiler
	allocations []tracegen.Allocation
}

func (r *Recording) startProfilers() {
	if perf := r.source("linux.perf"); perf != nil {
		config := perf.GetPerfEventConfig()
		hz := cmp.Or(int64(min(config.GetTimebase().GetFrequency(), 4000)), int64(min(config.GetSamplingFrequency(), 4000)), 10)
		r.profiles.cpu, r.profiles.samplePeriod = r.trace.Profiler(hz), sec/hz
		r.profiles.sampled = map[int]bool{}
	}
	r.startHeapDumps(r.source("android.java_hprof").GetJavaHprofConfig())
	if source := r.source("android.heapprofd"); source != nil {
		config := source.GetHeapprofdConfig()
		r.profiles.heaps, r.profiles.byHeap = config.GetHeaps(), map[heapKey]*heapProfile{}
		if config.GetAllHeaps() {
			r.profiles.heaps = []string{tracegen.NativeHeap, tracegen.JavaHeap}
		} else if len(config.GetHeaps()) == 0 {
			r.profiles.heaps = []string{tracegen.NativeHeap}
		}
		interval := config.GetContinuousDumpConfig().GetDumpIntervalMs()
		r.every(interval, false, func(ts int64) {
			for _, a := range r.apps {
				r.dumpHeaps(a, ts)
			}
		})
	}
}

func (r *Recording) mayProfile(a *app) bool {
	return a != nil && (r.Phone.DebugBuild || a.Debuggable || a.Profileable)
}

func (r *Recording) perfTargets() []string {
	config := r.source("linux.perf").GetPerfEventConfig()
	return slices.Concat(config.GetTargetCmdline(), config.GetCallstackSampling().GetScope().GetTargetCmdline())
}

// sample takes the CPU samples that fall into the actor's next d of work.
func (r *Recording) sample(a *actor, d int64) {
	if r.profiles.cpu == nil {
		return
	}
	for ; a.nextSample < d; a.nextSample += r.profiles.samplePeriod {
		if r.mayProfile(a.app) && r.isSampled(a.app) && !r.missesStart(a.app, a.now) {
			r.profiles.cpu.Sample(a.now+a.nextSample, a.Thread, a.stack)
		}
	}
	a.nextSample -= d
}

// isSampled reads a process's name once, as traced_perf does. One that is forked during the session
// has not been given its own by then.
func (r *Recording) isSampled(a *app) bool {
	if _, seen := r.profiles.sampled[a.PID]; !seen {
		name, targets := a.Name, r.perfTargets()
		if a.isLaunched {
			name = "<pre-initialized>"
		}
		r.profiles.sampled[a.PID] = len(targets) == 0 || named(targets, name, r.Phone.System.SDK >= 33)
	}
	return r.profiles.sampled[a.PID]
}

// missesStart reports that the app is being launched before the profilers run.
func (r *Recording) missesStart(a *app, ts int64) bool {
	return a.isLaunched && ts < r.Phone.ProfilersFrom
}

type heapDump struct {
	ts int64
	of App
}

// startHeapDumps dumps the targets that run as the session starts. From API 33 a later dump looks again.
func (r *Recording) startHeapDumps(config *pb.JavaHprofConfig) {
	dump := func(ts int64) {
		for _, a := range r.apps {
			if a.PID != 0 && r.mayProfile(a) && named(config.GetProcessCmdline(), a.Name, r.Phone.System.SDK >= 33) {
				r.profiles.heapDumps = append(r.profiles.heapDumps, heapDump{ts, a.App})
			}
		}
	}
	dump(r.now)
	if later := config.GetContinuousDumpConfig(); later.GetDumpIntervalMs() > 0 && r.Phone.System.SDK >= 33 {
		r.pollers = append(r.pollers, &poller{next: r.Start + int64(later.GetDumpPhaseMs())*ms, period: int64(later.GetDumpIntervalMs()) * ms, write: dump})
	}
}

func (r *Recording) profilesHeapOf(a *app) bool {
	config := r.source("android.heapprofd").GetHeapprofdConfig()
	return r.mayProfile(a) && (config.GetAll() || named(config.GetProcessCmdline(), a.Name, false) || slices.Contains(config.GetPid(), uint64(a.PID)))
}

func (r *Recording) profileAllocation(a *actor, s *step) {
	if len(r.profiles.heaps) == 0 || !r.profilesHeapOf(a.app) {
		return
	}
	if s.javaKB > 0 {
		r.heapProfile(a.app, tracegen.JavaHeap).add(a.stack, s.javaKB<<10, 1+s.javaKB/4, false)
		// Java objects such as bitmaps and strings bring short-lived native memory with them.
		r.heapProfile(a.app, tracegen.NativeHeap).add(append(slices.Clip(a.stack), libc+"malloc"), s.javaKB<<7, 1+s.javaKB/32, true)
	}
	if s.nativeKB > 0 {
		r.heapProfile(a.app, tracegen.NativeHeap).add(append(slices.Clip(a.stack), libc+"malloc"), s.nativeKB<<10, 1, !s.leaks)
	}
}

func (r *Recording) heapProfile(a *app, heap string) *heapProfile {
	key := heapKey{a.PID, heap}
	if r.profiles.byHeap[key] == nil {
		r.profiles.byHeap[key] = &heapProfile{}
	}
	return r.profiles.byHeap[key]
}

func (p *heapProfile) add(stack tracegen.Stack, bytes, count int64, freed bool) {
	i := slices.IndexFunc(p.allocations, func(a tracegen.Allocation) bool { return slices.Equal(a.Stack, stack) })
	if i < 0 {
		i, p.allocations = len(p.allocations), append(p.allocations, tracegen.Allocation{Stack: slices.Clone(stack)})
	}
	total := &p.allocations[i]
	total.Bytes, total.Count = total.Bytes+bytes, total.Count+count
	if freed {
		total.FreedBytes, total.FreedCount = total.FreedBytes+bytes, total.FreedCount+count
	}
}

func (r *Recording) dumpHeaps(a *app, ts int64) {
	if a.main == nil || !r.profilesHeapOf(a) {
		return
	}
	for _, heap := range r.profiles.heaps {
		profile := r.heapProfile(a, heap)
		if profile.profiler == nil {
			profile.profiler = r.trace.Profiler(0)
		}
		profile.profiler.Dump(ts, tracegen.HeapDump{PID: a.PID, Heap: heap, Allocations: profile.allocations})
	}
}

// finishProfiles writes what the profilers hand over only as they stop.
func (r *Recording) finishProfiles(end int64) {
	if r.Abrupt {
		return
	}
	for _, a := range r.apps {
		r.dumpHeaps(a, end)
	}
	for _, dump := range r.profiles.heapDumps {
		const delay = 500 * ms // which puts it after an opening launch has made the process
		r.trace.HeapGraph(min(end, dump.ts+delay), dump.of.PID, dumpedHeap(dump.of))
	}
}
