// Package planted gives reports a ground truth. A seed composes a plan: an episode, a chain of hops, a root and a
// decoy. The app in testdata/app plays the plan on the rig, and measures how long the root delayed the episodes.
package planted

import (
	"fmt"
	"strings"
)

// Plan is what one run does.
type Plan struct {
	Seed int `json:"seed"`
	// Processes are the names of the processes, beginning with those that every run has.
	Processes []string `json:"processes"`
	Episode   Episode  `json:"episode"`
	// Hops lead from the episode's thread to the root. A healthy run has none.
	Hops  []Hop `json:"hops,omitempty"`
	Root  Root  `json:"root"`
	Decoy Decoy `json:"decoy"`
}

// Process is an index into Plan.Processes.
type Process int

const (
	_ Process = iota // servicemanager
	systemServer
	_ // surfaceflinger
	_ // zygote64
	app
)

// Actor is a thread that works for some milliseconds in a slice.
type Actor struct {
	Process Process `json:"process"`
	Thread  string  `json:"thread,omitempty"`
	Slice   string  `json:"slice,omitempty"`
	Millis  float64 `json:"ms,omitempty"`
}

// EpisodeKind is what the user waits for.
type EpisodeKind string

const (
	lateFrames EpisodeKind = "frames"
	stall      EpisodeKind = "stall"
	bareWait   EpisodeKind = "bare_wait" // in no slice, while a frame is due
	touch      EpisodeKind = "touch"
	coldStart  EpisodeKind = "start"
	// In these two the Looper is idle until another thread has done what the root describes.
	workerWake EpisodeKind = "worker_wake"
	binderWake EpisodeKind = "binder_wake"
)

// Site is the thread on which the chain begins.
type Site string

const (
	mainThread    Site = "main"
	renderThread  Site = "render"
	beforeTheFork Site = "system_server"
)

// Episode is something that happens Count times. The chain begins in Slice.
type Episode struct {
	Kind  EpisodeKind `json:"kind"`
	Site  Site        `json:"site,omitempty"`
	Slice string      `json:"slice,omitempty"`
	// Animates is whether the app draws all the time, and not just after each episode.
	Animates      bool    `json:"animates"`
	Count         int     `json:"count"`
	SpacingMillis float64 `json:"spacing_ms"`
}

// HopKind is a way for one thread to wait for another.
type HopKind string

const (
	monitor    HopKind = "monitor"
	mutex      HopKind = "mutex"
	future     HopKind = "future"
	handover   HopKind = "handover" // the helper gets the lock after the next thread, and before the waiter
	relay      HopKind = "relay"    // the next thread gives its result to the helper, which wakes the waiter
	binderCall HopKind = "binder"
	nestedCall HopKind = "nested" // the helper serves a call by calling back, so the next thread is the waiter itself
	fullPool   HopKind = "queue"  // the helper's threads fill the server's pool, and its slice is the queued call
	collection HopKind = "gc"
)

// Hop is a wait for the next thread, which follows the rest of the chain in its slice and then works a little.
type Hop struct {
	Kind HopKind `json:"kind"`
	// IsMarked is whether a wait for the hop's lock has ART's slices.
	IsMarked bool  `json:"marked,omitempty"`
	Next     Actor `json:"next"`
	Helper   Actor `json:"helper,omitzero"`
}

// Kind is the kind of a node in a finding's tree.
type Kind string

const (
	running   Kind = "running"
	runnable  Kind = "runnable"
	throttled Kind = "throttled"
	diskIO    Kind = "io"
	pageFault Kind = "page_fault"
	reclaim   Kind = "reclaim"
	kernel    Kind = "kernel"
	sleep     Kind = "sleep"

	lockWait   Kind = "lock"
	threadWait Kind = "thread"
	binderWait Kind = "binder"
	queueWait  Kind = "binder_queue"
	gcWait     Kind = "gc"
)

// Root is what the chain's last thread does in Slice, for Millis in each episode.
type Root struct {
	Kind   Kind    `json:"kind,omitempty"`
	Slice  string  `json:"slice,omitempty"`
	Millis float64 `json:"ms,omitempty"`
	// The threads of a runnable root's rival are named Rival.Thread and a number.
	RivalCount int   `json:"rival_count,omitempty"`
	Rival      Actor `json:"rival,omitzero"`
}

// DecoyKind is a way to be loud.
type DecoyKind string

const (
	busyWorker DecoyKind = "worker"     // uses a whole core, at the lowest priority
	contention DecoyKind = "contention" // two threads in the background keep each other waiting for a monitor
	hiccup     DecoyKind = "hiccup"     // holds the main thread once, for less than half of the root's time in all
)

// Decoy is something that stands out in the trace, but delays nothing, or less than the root does.
type Decoy struct {
	Kind DecoyKind `json:"kind"`
	Actor
}

// App is the name of the app's process.
func (p Plan) App() string { return p.Processes[app] }

// IsHealthy reports whether nothing delays the user.
func (p Plan) IsHealthy() bool { return len(p.Hops) == 0 }

// String describes the plan in one line.
func (p Plan) String() string {
	episode := fmt.Sprintf("%d× %s", p.Episode.Count, p.Episode.Kind)
	if p.IsHealthy() {
		return fmt.Sprintf("healthy %s, decoy %s", episode, p.Decoy.Kind)
	}
	steps := []string{fmt.Sprintf("%s on %s", episode, p.Episode.Site)}
	for _, hop := range p.Hops {
		steps = append(steps, string(hop.Kind))
	}
	root := fmt.Sprintf("%s in %s", p.Root.Kind, p.Root.Slice)
	if p.Root.Kind == runnable {
		root += fmt.Sprintf(" behind %sN of %s", p.Root.Rival.Thread, p.Processes[p.Root.Rival.Process])
	}
	return fmt.Sprintf("%s > %s, decoy %s", strings.Join(steps, " > "), root, p.Decoy.Kind)
}

// script is the plan as read_plan in testdata/app/main.c reads it.
func (p Plan) script() string {
	var script strings.Builder
	write := func(values ...any) {
		for _, value := range values {
			fmt.Fprintln(&script, value)
		}
	}
	writeActor := func(a Actor) { write(a.Process, a.Thread, a.Slice, a.Millis) }
	write(p.Seed, len(p.Processes), strings.Join(p.Processes, "\n"))
	write(p.Episode.Kind, p.Episode.Site, p.Episode.Slice, p.Episode.Animates, p.Episode.Count, p.Episode.SpacingMillis)
	write(len(p.Hops))
	for _, hop := range p.Hops {
		write(hop.Kind, hop.IsMarked)
		writeActor(hop.Next)
		writeActor(hop.Helper)
	}
	write(p.Root.Kind, p.Root.Slice, p.Root.Millis, p.Root.RivalCount)
	writeActor(p.Root.Rival)
	write(p.Decoy.Kind)
	writeActor(p.Decoy.Actor)
	return script.String()
}
