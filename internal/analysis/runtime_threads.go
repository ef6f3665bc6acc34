package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capture/capture/internal/trace"
)

const (
	listedThreadGroups = 10
	// A cold start makes some 30 threads and keeps them. Churn is this many more of one name,
	// within this time.
	churnThreads = 40
	churnWindow  = 10 * Second
	// threadCost ranks churn among other findings: roughly what starting a Java thread takes.
	threadCost = Millisecond / 2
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
	CPU *Duration `json:"cpu_ms,omitempty"`
	// Groups are the largest families among them.
	Groups []ThreadGroup `json:"groups,omitempty"`
}

// ThreadGroup is the new threads of one process whose names differ only in their numbers.
type ThreadGroup struct {
	ProcessRef
	// Name has N for each number: "pool-N-thread-N".
	Name    string `json:"name"`
	Created int    `json:"created"`
	// Exited counts those of them that also ended, and MedianLife is nil if none did.
	Exited     int       `json:"exited"`
	MedianLife *Duration `json:"median_life_ms,omitempty"`
	CPU        Duration  `json:"cpu_ms,omitempty"`
	// Ts is the first one's creation, and Dur the time until the last one's.
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	// Creator made more of them than any other thread: ByCreator, most within CreatorSlice.
	Creator      ThreadRef `json:"creator"`
	ByCreator    int       `json:"by_creator"`
	CreatorSlice string    `json:"creator_slice,omitempty"`

	threads []trace.ThreadID
}

func threadChurnMetrics() []MetricInfo {
	return []MetricInfo{
		{"runtime.threads_created", LowerIsBetter, "threads created"},
		{"runtime.threads_exited", LowerIsBetter, "threads that ended while their process lived on"},
		{"runtime.threads_created_per_s", LowerIsBetter, "threads created a second"},
	}
}

func (s *scope) threadChurn(out *section, startups startupSpans) *ThreadChurn {
	t := s.t
	if !slices.ContainsFunc(t.Threads, func(thread trace.Thread) bool { return thread.Creator != trace.NoThread }) &&
		(!slices.Contains(t.Setup.FtraceEvents, "task/task_newtask") || t.Contents.Records["linux.ftrace"] == 0) {
		for _, metric := range threadChurnMetrics() {
			out.unmeasured(metric.Name, "the trace has no task events; record with --preset cpu")
		}
		return nil
	}
	churn := &ThreadChurn{}
	if len(startups) > 0 {
		churn.InStartup = new(int)
	}
	if t.States.Len() > 0 {
		churn.CPU = new(Duration)
	}
	for _, process := range s.processes {
		s.addThreads(churn, process, startups)
	}
	churn.PerSecond = round(float64(churn.Created) / max(s.info.Dur, 1).Seconds())
	slices.SortStableFunc(churn.Groups, func(a, b ThreadGroup) int { return b.Created - a.Created })
	churn.Groups = churn.Groups[:min(len(churn.Groups), listedThreadGroups)]
	for i := range churn.Groups {
		s.describeThreadGroup(&churn.Groups[i])
	}
	out.measure("runtime.threads_created", float64(churn.Created))
	out.measure("runtime.threads_exited", float64(churn.Exited))
	out.measure("runtime.threads_created_per_s", churn.PerSecond)
	if i := slices.IndexFunc(churn.Groups, s.isChurn); i >= 0 {
		out.find(s.churnFinding(churn.Groups[i]))
	}
	return churn
}

func (s *scope) addThreads(churn *ThreadChurn, id trace.ProcessID, startups startupSpans) {
	process := &s.t.Processes[id]
	death := process.End
	if process.MainThread != trace.NoThread {
		death = threadEnd(s.t, process.MainThread)
	}
	groups := map[string]int{}
	for _, threadID := range process.Threads {
		thread := &s.t.Threads[threadID]
		if threadID == process.MainThread {
			continue
		}
		// The threads of a process that dies all end with it.
		if end := threadEnd(s.t, threadID); end != 0 && (death == 0 || Duration(death-end) > Second) {
			churn.Exited++
		}
		if thread.Creator == trace.NoThread {
			continue
		}
		churn.Created++
		if s.t.IsMainThread(thread.Creator) {
			churn.ByMain++
		}
		if startups.holds(id, thread.Start) {
			*churn.InStartup++
		}
		if churn.CPU != nil {
			*churn.CPU += Duration(thread.CPUTime)
		}
		name := threadFamily(thread.Name)
		row, ok := groups[name]
		if !ok {
			row, churn.Groups = len(churn.Groups), append(churn.Groups, ThreadGroup{ProcessRef: s.processRef(id), Name: name})
			groups[name] = row
		}
		churn.Groups[row].Created++
		churn.Groups[row].threads = append(churn.Groups[row].threads, threadID)
	}
}

// threadFamily replaces each number in a thread's name by N. Binder numbers its threads in hex.
func threadFamily(name string) string {
	if prefix, _, ok := strings.Cut(name, ":"); ok && strings.HasSuffix(strings.ToLower(prefix), "binder") {
		return prefix + ":N_N"
	}
	family := withoutNumbers(name)
	// The kernel cuts a name at 15 bytes, so a longer number in it leaves less of its end.
	if strings.HasPrefix(family, "pool-N-thr") {
		return "pool-N-thread-N"
	}
	return cmp.Or(family, "(unnamed)")
}

func withoutNumbers(name string) string {
	var text strings.Builder
	inNumber := false
	for _, r := range name {
		if !unicode.IsDigit(r) {
			text.WriteRune(r)
		} else if !inNumber {
			text.WriteByte('N')
		}
		inNumber = unicode.IsDigit(r)
	}
	return text.String()
}

func (s *scope) describeThreadGroup(g *ThreadGroup) {
	t := s.t
	slices.SortFunc(g.threads, func(a, b trace.ThreadID) int { return cmp.Compare(t.Threads[a].Start, t.Threads[b].Start) })
	g.Ts = t.Threads[g.threads[0]].Start
	g.Dur = Duration(t.Threads[g.threads[len(g.threads)-1]].Start - g.Ts)
	var lives []Duration
	byCreator := map[trace.ThreadID][]string{} // the slice that was open at each creation
	creator := t.Threads[g.threads[0]].Creator
	kinds := newSliceKinds(s)
	for _, id := range g.threads {
		thread := &t.Threads[id]
		g.CPU += Duration(thread.CPUTime)
		if end := threadEnd(t, id); end != 0 {
			lives = append(lives, Duration(end-thread.Start))
		}
		open := kinds.of(t.SliceAt(t.Threads[thread.Creator].Track, thread.Start)).name
		if byCreator[thread.Creator] = append(byCreator[thread.Creator], open); len(byCreator[thread.Creator]) > len(byCreator[creator]) {
			creator = thread.Creator
		}
	}
	g.Creator, g.ByCreator, g.CreatorSlice = s.threadRef(creator), len(byCreator[creator]), usualSlice(byCreator[creator])
	g.Exited = len(lives)
	if slices.Sort(lives); len(lives) > 0 {
		g.MedianLife = new(percentile(lives, 50))
	}
}

// usualSlice returns the name, or the family of numbered names, that most of names have, or "".
func usualSlice(names []string) string {
	for _, simplify := range []func(string) string{strings.Clone, withoutNumbers} {
		counts := map[string]int{}
		for _, name := range names {
			name = simplify(name)
			if counts[name]++; counts[name] > len(names)/2 && name != NoSliceName {
				return name
			}
		}
	}
	return ""
}

func (s *scope) isChurn(g ThreadGroup) bool {
	for i := churnThreads - 1; i < len(g.threads); i++ {
		if Duration(s.t.Threads[g.threads[i]].Start-s.t.Threads[g.threads[i-churnThreads+1]].Start) <= churnWindow {
			return true
		}
	}
	return false
}

func (s *scope) churnFinding(g ThreadGroup) Finding {
	f := Finding{
		ID: "thread_churn", Severity: Medium, Ts: g.Ts, Dur: g.Dur, Pid: g.Pid, Tid: g.Creator.Tid,
		cost:    Duration(g.Created) * threadCost,
		Summary: fmt.Sprintf("Thread churn: %s created %s named %s in %s, from %s.", g.ProcessLabel(), Count(g.Created, "thread"), g.Name, g.Dur, s.at(g.Ts)),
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
	f.Causes = append(f.Causes, fate+"; a pool would reuse a few threads instead.")
	return f
}
