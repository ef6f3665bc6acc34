package analyze

import (
	"time"

	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
)

// Severity says how much a finding matters to the app's user.
type Severity string

// The severities, worst first.
const (
	High   Severity = "high"   // a user would complain: a crash, a freeze, a slow start
	Medium Severity = "medium" // a user could notice, or memory or the battery is plainly wasted
	Low    Severity = "low"    // worth knowing
)

// Finding is one thing that was slow or went wrong.
type Finding struct {
	// ID names the kind of finding, such as "slow_frame". It is stable, unlike the sentences.
	ID       string
	Severity Severity
	// Summary is one sentence that says what happened.
	Summary string
	// Causes are a few sentences that say why, the weightiest first.
	Causes []string
	// Advice is one sentence on what to try, or "" where the cause implies nothing.
	Advice string
	// Cost is the time that its cause took in all, beyond the usual. It is 0 for what is not measured in time.
	Cost time.Duration
	// Cause is the root of Tree, which says where the time went. Both are nil for what has no path, such as a leak.
	Cause *Cause
	Tree  *Node
}

// Cause is the root of a delay.
type Cause struct {
	// Kind says what the time went on, such as "running" or "io", and Name in which slice.
	Kind, Name string
	// Thread and Process did it or, for the kind "runnable", had the CPU.
	Thread, Process string
	// PID, TID, Timestamp and Duration are those of its longest occasion. Timestamp is in nanoseconds on the trace's clock.
	PID, TID  int
	Timestamp int64
	Duration  time.Duration
}

// Node is time that was spent in one way, and reached through its parents.
type Node struct {
	Kind, Name, Thread, Process string
	// Time is Self and that of the children.
	Time, Self time.Duration
	Count      int
	Children   []*Node
}

func findingOf(f finding.Finding) Finding {
	result := Finding{
		ID: string(f.ID), Severity: Severity(f.Severity), Summary: f.Summary, Causes: f.Causes, Advice: f.Advice,
		Cost: time.Duration(f.Cost),
	}
	if c := f.Cause; c != nil {
		result.Cause = &Cause{string(c.Kind), c.Name, c.Thread, c.Process, c.Pid, c.Tid, c.Ts, time.Duration(c.Dur)}
		result.Tree = nodeOf(f.Tree)
	}
	return result
}

func nodeOf(n *cause.Node) *Node {
	node := &Node{string(n.Kind), n.Name, n.Thread, n.Process, time.Duration(n.Time), time.Duration(n.Self), n.Count, nil}
	for _, child := range n.Children {
		node.Children = append(node.Children, nodeOf(child))
	}
	return node
}
