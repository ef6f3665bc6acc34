package artruntime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/model/android"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
)

const (
	listedThreadGroups = 10
	// A cold start makes some 30 threads and keeps them. Churn is this many more of one name,
	// within this time.
	churnThreads = 40
	churnWindow  = 10 * units.Second
)

// ThreadChurn is the threads that began and ended during the trace, apart from main threads.
type ThreadChurn struct {
	Created   int     `json:"created"`
	Exited    int     `json:"exited"`
	PerSecond float64 `json:"created_per_s"`
	// ByMain counts those that a main thread created. InStartup is nil without any startup.
	ByMain    int  `json:"created_by_main_thread"`
	InStartup *int `json:"created_in_startup,omitempty"`
	// CPU is the CPU time of the threads created, and nil without scheduling events.
	CPU *units.Duration `json:"cpu_ms,omitempty"`
	// Groups are the largest families among them.
	Groups []ThreadGroup `json:"groups,omitempty"`
}

// ThreadGroup is the new threads of one process whose names differ only in their numbers.
type ThreadGroup struct {
	analysis.ProcessRef
	// Name has N for each number: "pool-N-thread-N".
	Name    string `json:"name"`
	Created int    `json:"created"`
	// Exited counts those of them that also ended, and MedianLife is nil if none did.
	Exited     int             `json:"exited"`
	MedianLife *units.Duration `json:"median_life_ms,omitempty"`
	CPU        units.Duration  `json:"cpu_ms,omitempty"`
	// Ts is the first one's creation, and Dur the time until the last one's.
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Creator made more of them than any other thread: ByCreator, most within CreatorSlice.
	Creator      analysis.ThreadRef `json:"creator"`
	ByCreator    int                `json:"by_creator"`
	CreatorSlice string             `json:"creator_slice,omitempty"`

	threads []trace.ThreadID
}

func threadChurnMetrics() metric.Catalogue {
	return metric.Catalogue{
		metric.Lower("runtime.threads_created", "threads created"),
		metric.Lower("runtime.threads_exited", "threads that ended while their process lived on"),
		metric.Lower("runtime.threads_created_per_s", "threads created a second"),
	}
}

func threadChurn(s *analysis.Scope, out *analysis.Output, startups startupSpans) *ThreadChurn {
	t := s.Trace
	if reason := s.Evidence.WhyNot(evidence.Tasks); reason != "" {
		for _, metric := range threadChurnMetrics() {
			out.Unmeasured(metric.Name, reason)
		}
		return nil
	}
	churn := &ThreadChurn{}
	if len(startups) > 0 {
		churn.InStartup = new(int)
	}
	if t.States.Len() > 0 {
		churn.CPU = new(units.Duration)
	}
	for _, process := range s.Processes {
		addThreads(s, churn, process, startups)
	}
	churn.PerSecond = units.Round(float64(churn.Created) / units.Duration(max(s.Recorded().Dur(), 1)).Seconds())
	slices.SortStableFunc(churn.Groups, func(a, b ThreadGroup) int { return b.Created - a.Created })
	churn.Groups = tally.First(churn.Groups, listedThreadGroups)
	for i := range churn.Groups {
		readThreadGroup(s, &churn.Groups[i])
	}
	out.Measure("runtime.threads_created", float64(churn.Created))
	out.Measure("runtime.threads_exited", float64(churn.Exited))
	out.Measure("runtime.threads_created_per_s", churn.PerSecond)
	if i := slices.IndexFunc(churn.Groups, func(g ThreadGroup) bool { return isChurn(s, g) }); i >= 0 {
		out.Find(churnFinding(s, churn.Groups[i]))
	}
	return churn
}

func addThreads(s *analysis.Scope, churn *ThreadChurn, id trace.ProcessID, startups startupSpans) {
	process, death := &s.Trace.Processes[id], s.Trace.ProcessEnd(id)
	groups := map[string]int{}
	for _, threadID := range process.Threads {
		thread := &s.Trace.Threads[threadID]
		if threadID == process.MainThread {
			continue
		}
		// The threads of a process that dies all end with it.
		if end := s.Trace.ThreadEnd(threadID); end != 0 && s.Holds(end) && (death == 0 || units.Duration(death-end) > units.Second) {
			churn.Exited++
		}
		if thread.Creator == trace.NoThread || !s.Holds(thread.Start) {
			continue
		}
		churn.Created++
		if s.Trace.IsMainThread(thread.Creator) {
			churn.ByMain++
		}
		if startups.holds(id, thread.Start) {
			*churn.InStartup++
		}
		if churn.CPU != nil {
			*churn.CPU += s.RunningTime(threadID)
		}
		name := cmp.Or(android.PoolOf(thread.Name), "(unnamed)")
		row, ok := groups[name]
		if !ok {
			row, churn.Groups = len(churn.Groups), append(churn.Groups, ThreadGroup{ProcessRef: s.ProcessRef(id), Name: name})
			groups[name] = row
		}
		churn.Groups[row].Created++
		churn.Groups[row].threads = append(churn.Groups[row].threads, threadID)
	}
}

func readThreadGroup(s *analysis.Scope, g *ThreadGroup) {
	t := s.Trace
	slices.SortFunc(g.threads, func(a, b trace.ThreadID) int { return cmp.Compare(t.Threads[a].Start, t.Threads[b].Start) })
	g.Ts = t.Threads[g.threads[0]].Start
	g.Dur = units.Duration(t.Threads[g.threads[len(g.threads)-1]].Start - g.Ts)
	lives, created := make([]units.Duration, 0, len(g.threads)), map[trace.ThreadID]int{}
	creator := t.Threads[g.threads[0]].Creator
	for _, id := range g.threads {
		thread := &t.Threads[id]
		g.CPU += s.RunningTime(id)
		if end := t.ThreadEnd(id); end != 0 {
			lives = append(lives, units.Duration(end-thread.Start))
		}
		if created[thread.Creator]++; created[thread.Creator] > created[creator] {
			creator = thread.Creator
		}
	}
	bySlice := map[string]int{} // the slice that was open at each creation
	for _, id := range g.threads {
		if t.Threads[id].Creator == creator {
			bySlice[s.Paths.WorkName(t.SliceAt(t.Threads[creator].Track, t.Threads[id].Start))]++
		}
	}
	g.Creator, g.ByCreator, g.CreatorSlice = s.ThreadRef(creator), created[creator], usualSlice(bySlice, created[creator])
	g.Exited = len(lives)
	slices.Sort(lives)
	if len(lives) > 0 {
		g.MedianLife = new(tally.Percentile(lives, 50))
	}
}

// usualSlice returns the name, or the family of numbered names, that has most of a total count, or "".
func usualSlice(byName map[string]int, total int) string {
	for _, simplify := range []func(string) string{strings.Clone, android.WithoutNumbers} {
		counts := map[string]int{}
		for name, count := range byName {
			name = simplify(name)
			counts[name] += count
			if counts[name] > total/2 && name != "" {
				return name
			}
		}
	}
	return ""
}

func isChurn(s *analysis.Scope, g ThreadGroup) bool {
	for i := churnThreads - 1; i < len(g.threads); i++ {
		if units.Duration(s.Trace.Threads[g.threads[i]].Start-s.Trace.Threads[g.threads[i-churnThreads+1]].Start) <= churnWindow {
			return true
		}
	}
	return false
}

func churnFinding(s *analysis.Scope, g ThreadGroup) finding.Finding {
	f := finding.Finding{
		ID: "thread_churn", Severity: finding.Low, Reach: finding.OnUIThread, Ts: g.Ts, Dur: g.Dur, Pid: g.Pid, Tid: g.Creator.Tid,
		Cost: g.CPU, Culprits: []string{"", g.CreatorSlice},
		Advice: "Run this work on a pool, which reuses a few threads.",
		Summary: fmt.Sprintf("Thread churn: %s created %s named %s in %s, from %s.",
			g.ProcessLabel(), units.Count(g.Created, "thread"), g.Name, g.Dur, s.At(g.Ts)),
	}
	creator := g.Creator.ThreadLabel()
	if g.CreatorSlice != "" {
		creator += " in " + g.CreatorSlice
	}
	f.Causes = []string{fmt.Sprintf("%d were started by %s.", g.ByCreator, creator)}
	fate := "None of them ended"
	if g.MedianLife != nil {
		fate = fmt.Sprintf("%d ended, after a median life of %s", g.Exited, g.MedianLife)
	}
	f.Causes = append(f.Causes, fate+".")
	return f
}
