package farm

import (
	"context"
	"sync"
	"time"

	"github.com/capture/capture/internal/record/device/fleet"
)

// stragglerGrace is how long after the last arrival a gate waits for the rest.
const stragglerGrace = 3 * time.Second

// gate opens when all its parties have arrived or withdrawn, or when the rest are too slow.
type gate struct {
	mu      sync.Mutex
	missing map[*fleet.Target]bool
	timer   *time.Timer
	opened  chan struct{}
	open    func()
}

func newGate(parties []*fleet.Target) *gate {
	g := &gate{missing: map[*fleet.Target]bool{}, opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	for _, party := range parties {
		g.missing[party] = true
	}
	if len(parties) == 0 {
		g.open()
	}
	return g
}

// withdraw stops the gate waiting for a party. It may be repeated.
func (g *gate) withdraw(party *fleet.Target) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.missing, party)
	if len(g.missing) == 0 {
		g.open()
	}
}

// pass waits for the gate to open.
func (g *gate) pass(ctx context.Context, party *fleet.Target) {
	g.withdraw(party)
	g.mu.Lock()
	if g.timer == nil {
		g.timer = time.AfterFunc(stragglerGrace, g.open)
	}
	g.timer.Reset(stragglerGrace)
	g.mu.Unlock()
	select {
	case <-g.opened:
	case <-ctx.Done():
	}
}
