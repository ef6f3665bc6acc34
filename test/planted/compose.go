package planted

import (
	"math"
	"math/rand/v2"
	"slices"
)

const maxHops = 6

// composer draws a plan's parts one after another.
type composer struct {
	plan   Plan
	random *rand.Rand
	names  namer
}

// Compose returns a seed's plan. Every sixth is healthy.
func Compose(seed int) Plan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	c := composer{random: random, names: namer{random, map[string]bool{}}}
	c.plan.Seed = seed
	c.plan.Processes = []string{
		"/system/bin/servicemanager", "system_server", "/system/bin/surfaceflinger", "zygote64", c.names.process(),
	}
	if seed%6 == 0 {
		c.addHealthyEpisode()
		c.addDecoy(pick(random, busyWorker, contention))
		return c.plan
	}
	c.addEpisode()
	c.addHops()
	c.addRoot()
	c.addDecoy(pick(random, busyWorker, contention, hiccup))
	return c.plan
}

// between returns milliseconds to a tenth.
func (c *composer) between(least, most float64) float64 {
	return math.Round(10*(least+(most-least)*c.random.Float64())) / 10
}

func (c *composer) coin() bool { return c.random.IntN(2) == 0 }

func (c *composer) newProcess() Process {
	c.plan.Processes = append(c.plan.Processes, c.names.process())
	return Process(len(c.plan.Processes) - 1)
}

func (c *composer) appOrNewProcess() Process {
	isBorn := c.plan.Episode.Site != beforeTheFork
	if isBorn && c.coin() {
		return app
	}
	return c.newProcess()
}

func (c *composer) addHealthyEpisode() {
	kind := pick(c.random, lateFrames, touch, coldStart, workerWake, workerWake, binderWake, binderWake)
	c.plan.Episode = Episode{Kind: kind, Animates: kind == lateFrames, Count: 2, SpacingMillis: 900}
	switch kind {
	case coldStart:
		c.plan.Episode.Count = 1
	case workerWake, binderWake:
		c.plan.Root = Root{Slice: c.names.slice(), Millis: c.between(300, 600)}
	}
}

func (c *composer) addEpisode() {
	e := Episode{Site: mainThread, Slice: c.names.slice(), Count: 1 + c.random.IntN(2)}
	e.Kind = pick(c.random, lateFrames, stall, bareWait, touch, coldStart)
	e.Animates = e.Kind == lateFrames || e.Kind == bareWait || e.Kind != coldStart && c.coin()
	millis := c.between(450, 900) / float64(e.Count)
	switch e.Kind {
	case lateFrames:
		e.Site = pick(c.random, mainThread, mainThread, renderThread)
		e.Count = 5 + c.random.IntN(3)
		millis = c.between(45, 90)
	case coldStart:
		e.Site = pick(c.random, beforeTheFork, mainThread, renderThread)
		e.Count = 1
		millis = c.between(600, 1100)
	}
	// The rest of the chain adds less than the root's time again.
	e.SpacingMillis = math.Round(1.8*millis + 120)
	c.plan.Episode, c.plan.Root.Millis = e, millis
}

func (c *composer) addHops() {
	waiter := app
	if c.plan.Episode.Site == beforeTheFork {
		waiter = systemServer
	}
	for range 1 + c.random.IntN(maxHops) {
		hop := c.newHop(c.drawHopKind(waiter), waiter)
		c.plan.Hops = append(c.plan.Hops, hop)
		waiter = hop.Next.Process
	}
}

// mustBeBare reports whether the hop to be added must leave its waiter in no slice.
func (c *composer) mustBeBare() bool { return c.plan.Episode.Kind == bareWait && len(c.plan.Hops) == 0 }

func (c *composer) drawHopKind(waiter Process) HopKind {
	kinds := []HopKind{mutex, future, handover, relay}
	if c.mustBeBare() {
		return pick(c.random, kinds...)
	}
	kinds = append(kinds, monitor, binderCall, nestedCall, fullPool)
	isCollecting := func(h Hop) bool { return h.Kind == collection && h.Next.Process == waiter }
	if !slices.ContainsFunc(c.plan.Hops, isCollecting) {
		kinds = append(kinds, collection)
	}
	return pick(c.random, kinds...)
}

// newServer returns a process whose pool has nothing else to do.
func (c *composer) newServer() Process {
	usesSystemServer := func(h Hop) bool { return h.Next.Process == systemServer || h.Helper.Process == systemServer }
	isTaken := c.plan.Episode.Kind == coldStart || slices.ContainsFunc(c.plan.Hops, usesSystemServer)
	if !isTaken && c.coin() {
		return systemServer
	}
	return c.newProcess()
}

func (c *composer) newHop(kind HopKind, waiter Process) Hop {
	actor := func(leastShare, mostShare float64) Actor {
		millis := c.between(leastShare*c.plan.Root.Millis, mostShare*c.plan.Root.Millis)
		return Actor{waiter, c.names.thread(), c.names.slice(), millis}
	}
	served := func(a Actor, server Process) Actor { return Actor{server, "", c.names.binderMethod(), a.Millis} }
	hop := Hop{Kind: kind, Next: actor(0.01, 0.05)}
	switch kind {
	case monitor:
		hop.IsMarked = true
	case handover:
		hop.IsMarked = !c.mustBeBare() && c.coin()
		hop.Helper = actor(0.04, 0.12)
	case relay:
		hop.Helper = actor(0.04, 0.12)
	case binderCall:
		hop.Next = served(hop.Next, c.newServer())
	case nestedCall:
		hop.Helper = served(actor(0.01, 0.05), c.newServer())
		hop.Next = served(hop.Next, waiter)
	case fullPool:
		hop.IsMarked = c.coin()
		hop.Next = served(hop.Next, c.newServer())
		hop.Helper = Actor{c.newProcess(), c.names.thread(), c.names.binderMethod(), 0.5}
	case collection:
		hop.Next.Thread = "HeapTaskDaemon"
		hop.Next.Slice = pick(c.random, "Background", "NativeAlloc") + " concurrent copying GC"
	}
	return hop
}

func (c *composer) addRoot() {
	root := &c.plan.Root
	root.Kind = pick(c.random, running, runnable, throttled, diskIO, pageFault, reclaim, sleep)
	root.Slice = c.names.slice()
	if c.plan.Hops[len(c.plan.Hops)-1].Kind == collection {
		root.Slice = pick(c.random, "MarkingPhase", "CopyingPhase", "ReclaimPhase")
	}
	if root.Kind == runnable {
		root.RivalCount = 4 + c.random.IntN(5)
		root.Rival = Actor{Process: c.appOrNewProcess(), Thread: c.names.thread() + "-", Slice: c.names.slice()}
	}
}

func (c *composer) addDecoy(kind DecoyKind) {
	actor := Actor{Process: app, Slice: c.names.slice()}
	if kind == hiccup {
		rootMillis := c.plan.Root.Millis * float64(c.plan.Episode.Count)
		actor.Millis = c.between(0.2*rootMillis, 0.35*rootMillis)
	} else {
		actor.Process, actor.Thread, actor.Millis = c.appOrNewProcess(), c.names.thread(), c.between(900, 1400)
	}
	c.plan.Decoy = Decoy{kind, actor}
}
