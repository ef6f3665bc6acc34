// Package planted gives reports a ground truth: an app for the rig that is slow for a reason that a
// seed chooses, or not slow at all.
package planted

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// App is the name of the app's process.
const App = "com.example.planted"

// Kind is a way of being slow that testdata/app.c knows.
type Kind string

// Healthy is the app with nothing planted.
const Healthy Kind = "healthy"

// decoy is something louder than the cause that costs the user less. It is a stall of the main thread
// of about so many milliseconds, or a worker that uses a whole core.
type decoy struct {
	kind   string
	millis float64
}

type recipe struct {
	kind Kind
	// The cause takes from least to most milliseconds each time.
	least, most float64
	decoy       decoy
}

func recipes() []recipe {
	stall, hiccup, worker := decoy{"stall", 150}, decoy{"stall", 60}, decoy{kind: "worker"}
	return []recipe{
		{"every-frame", 18, 35, stall},
		{"some-frames", 25, 45, stall},
		{"numbered", 20, 35, stall},
		{"short-calls", 18, 30, stall},
		{"sleep", 18, 30, stall},
		{"monitor", 35, 60, stall},
		{"mutex", 35, 60, stall},
		{"gc", 35, 60, stall},
		{"render", 18, 30, stall},
		{"server", 18, 30, stall},
		{"rivals", 0, 0, decoy{"stall", 15}}, // which the rivals stretch
		{"game", 30, 50, stall},
		{"flutter", 20, 35, stall},
		{"script", 60, 120, stall},
		{"messages", 7, 12, stall},
		{"stall", 500, 1200, worker},
		{"startup", 600, 1500, worker},
		{"worker", 0, 0, hiccup},
		{"polling", 4, 12, hiccup},
	}
}

// Plan is what one run of the app does.
type Plan struct {
	Kind Kind
	// Name is that of the slice or thread at fault.
	Name string

	millis    float64
	decoy     decoy
	decoyName string
}

// PlanOf gives every sixth seed a healthy run, and the others each kind in turn. Half of those get a decoy.
func PlanOf(seed int) Plan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	classes, methods := strings.Fields("Cart Feed Geo Ads Sync Chat Menu Media"), strings.Fields("parse load merge score format index")
	order := random.Perm(len(classes))
	name := func(class int) string { return classes[order[class]] + "." + methods[random.IntN(len(methods))] }
	plan := Plan{Kind: Healthy, Name: name(0), decoy: decoy{kind: "none"}, decoyName: name(1)}
	if all := recipes(); seed%6 != 0 {
		r := all[(seed-seed/6)%len(all)]
		plan.Kind, plan.millis = r.kind, r.least+(r.most-r.least)*random.Float64()
		if random.IntN(2) == 0 {
			plan.decoy = decoy{r.decoy.kind, r.decoy.millis * (0.8 + 0.4*random.Float64())}
		}
	}
	return plan
}

// String gives the app's arguments.
func (p Plan) String() string {
	return fmt.Sprintf("%s %s %.1f %s %s %.1f", p.Kind, p.Name, p.millis, p.decoy.kind, p.decoyName, p.decoy.millis)
}
