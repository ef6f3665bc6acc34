package memory

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/trace"
)

// Kill is a process that was killed to free memory.
type Kill struct {
	analysis.ProcessRef
	Ts     int64  `json:"ts_ns"`
	Reason string `json:"reason,omitempty"`
	// OOMScore is the process's oom_score_adj: 0 in the foreground, from 900 when cached.
	OOMScore *int `json:"oom_score_adj,omitempty"`
	// Growing are the processes of the device that grew most in the minute before.
	Growing []Growth `json:"growing,omitempty"`

	isOurs bool
}

// Growth is a rise in a process's anonymous memory or, where the trace lacks that, its RSS.
type Growth struct {
	analysis.ProcessRef
	From units.Bytes `json:"from_bytes"`
	To   units.Bytes `json:"to_bytes"`
}

func (g Growth) String() string {
	return fmt.Sprintf("%s from %v to %v", g.ProcessLabel(), g.From, g.To)
}

// readKills keeps the app's own first, and then the earliest.
func readKills(s *analysis.Scope, all []trace.LowMemoryKill) (kills []Kill) {
	isOurs := func(kill trace.LowMemoryKill) bool { return s.App != nil && s.Covers(kill.Process) }
	others := analysis.MaxRows - len(slices.DeleteFunc(slices.Clone(all), func(kill trace.LowMemoryKill) bool { return !isOurs(kill) }))
	for _, kill := range all {
		if !isOurs(kill) {
			others--
		}
		if len(kills) == analysis.MaxRows || !isOurs(kill) && others < 0 {
			continue
		}
		victim := analysis.ProcessRef{Pid: int(kill.PID), Process: s.ProcessRef(kill.Process).Process}
		kills = append(kills, Kill{ProcessRef: victim, Ts: kill.TS, Reason: kill.Reason, Growing: growingBefore(s, kill.TS), isOurs: isOurs(kill)})
		if kill.HasDetails {
			kills[len(kills)-1].OOMScore = new(int(kill.OOMScore))
		}
	}
	return kills
}

func growingBefore(s *analysis.Scope, ts trace.Nanos) (growing []Growth) {
	const lookBack, least = 60e9, 10e6
	t := s.Trace
	for id := range trace.ProcessID(len(t.Processes)) {
		track := t.ProcessCounter(id, "mem.rss.anon")
		if track == trace.NoTrack {
			track = t.ProcessCounter(id, "mem.rss")
		}
		last := t.CounterAt(track, ts)
		if end := t.Processes[id].End; last < 0 || end != 0 && end < ts {
			continue
		}
		first := max(t.CounterAt(track, ts-lookBack), t.TrackCounters(track)[0])
		if g := (Growth{s.ProcessRef(id), units.Bytes(t.Counters.At(first).Value), units.Bytes(t.Counters.At(last).Value)}); g.To-g.From >= least {
			growing = append(growing, g)
		}
	}
	return tally.GreatestFirst(growing, 3, func(g Growth) units.Bytes { return g.To - g.From })
}

func (k Kill) growth() string {
	var texts []string
	for _, g := range k.Growing {
		texts = append(texts, g.String())
	}
	return prose.JoinAnd(texts)
}

func killFinding(s *analysis.Scope, memory *Result) finding.Finding {
	const perceptible, cached = 250, 900
	kill := memory.Kills[max(0, slices.IndexFunc(memory.Kills, func(k Kill) bool { return k.isOurs }))]
	f := finding.Finding{
		ID: "low_memory_kills", Severity: finding.Grade(memory.KillCount, 3, 20), Ts: kill.Ts, Pid: kill.Pid,
		Summary: fmt.Sprintf("The device ran short of memory, and killed %s at %s%s.", kill.ProcessLabel(), s.At(kill.Ts), prose.After(": ", kill.Reason)),
	}
	f.Lanes = memory.killLanes()
	if memory.KillCount > 1 {
		f.Summary += fmt.Sprintf(" It made %s in all.", units.Count(memory.KillCount, "low-memory kill"))
	}
	isCounted := slices.ContainsFunc(s.Trace.Tracks, func(track trace.Track) bool { return track.Type == trace.MemoryTrack })
	switch {
	case len(kill.Growing) > 0:
		f.Causes = []string{"In the minute before, the memory grew of " + kill.growth() + "."}
	case isCounted:
		f.Causes = []string{"No process whose memory was recorded grew by 10 MB in the minute before."}
	default:
		f.Causes = []string{s.Evidence.Lacks("The trace cannot say who was growing, since it has no process's memory", evidence.Memory) + "."}
	}
	if kill.isOurs {
		f.Severity = finding.Worst(f.Severity, finding.Medium)
	}
	switch {
	case kill.OOMScore == nil:
	case *kill.OOMScore <= perceptible:
		f.Severity, f.Causes = finding.High, append(f.Causes, fmt.Sprintf("The user could see or hear it then (oom_score_adj %d).", *kill.OOMScore))
	case *kill.OOMScore >= cached:
		f.Causes = append(f.Causes, fmt.Sprintf("It was only cached (oom_score_adj %d), so its next start is a cold one.", *kill.OOMScore))
	}
	return f
}
