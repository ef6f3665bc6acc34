package blame

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"

	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// String names the cause as the subject of a sentence.
func (c Cause) String() string {
	switch c.Wait {
	case "":
		if c.Name == NoSliceName {
			return "work outside any slice"
		}
		return c.Name
	case WaitLock:
		return "waiting for " + c.Name
	case WaitGC:
		return "waiting for the garbage collector"
	case WaitBinder:
		return "binder calls to " + c.Name
	case WaitTimer, WaitSleep:
		return "sleep"
	}
	return "waiting " + WaitTarget(c.Wait, "", c.Name)
}

// Explanation is a culprit in words.
type Explanation struct {
	// Label names it: "Db.query, waiting for disk IO".
	Label string
	// name is Label without what follows its comma, and isCode says that it comes from the trace.
	name   string
	isCode bool
	// Within names the slices around it, from the outermost: "RV OnLayout > inflate". It may be "".
	Within string
	Advice string
	// Culprits is for a Finding.
	Culprits []string
	// Breakdown is that of the culprit's own time.
	Breakdown
}

// Explain says what a culprit's time went on.
func (b Blamer) Explain(c *Culprit) Explanation {
	const mostAround = 3
	e := Explanation{Label: c.String(), Breakdown: b.Breakdown(c.Stretches...)}
	var around []string
	b.enclosing(entry{slice: c.longest}, func(_ trace.SliceID, kind *sliceKind) {
		if c.Wait != "" || kind.name != c.Name {
			around = append(around, kind.name)
		}
	})
	if len(around) > mostAround {
		around = []string{around[0], around[1], "…", around[len(around)-1]}
	}
	slices.Reverse(around)
	e.Within, e.Advice = strings.Join(around, " > "), b.Advice(e.Breakdown)
	e.Culprits = slices.DeleteFunc(slices.Concat([]string{c.Key()}, e.Breakdown.Culprits()), func(name string) bool { return name == "" })
	e.name, e.isCode = e.Label, c.Wait == "" && c.Name != NoSliceName
	wait := e.MainWait()
	switch thread := b.threadOf(c.longest); {
	case c.Wait == WaitGPU:
		e.Advice = "Draw less: look for overdraw, large layers, blurs and big textures."
	case c.Wait == WaitCPU && wait != nil && len(wait.Chain) > 0:
		e.Label += ", behind " + ThreadSeenFrom(wait.Chain[0].ThreadRef, b.ThreadRef(c.Stretches[0].Thread))
	case c.Wait != "":
	case thread != trace.NoThread && b.RoleOf(thread) != android.MainRole:
		e.Label += " on " + threadWord(b.ThreadRef(thread))
	case wait != nil:
		e.Label += ", " + waitingWords(wait)
	case c.Key() == "" && e.HottestFunction() != "":
		e.Label = e.HottestFunction()
		e.name, e.isCode = e.Label, true
	}
	return e
}

// Subject names the culprit at the start of a sentence.
func (e Explanation) Subject() string {
	if e.isCode {
		return e.name
	}
	return prose.Capital(e.name)
}

// Complete puts the culprit before the Causes of one occasion's breakdown, unless they begin with it.
// They go by self time on one thread, so they miss a cause that is spread over many slices or lies on another.
func (e Explanation) Complete(causes []string, occasion Breakdown, c *Culprit) []string {
	if c.Wait != "" || c.Key() == "" || occasion.Culprit() == c.Name {
		return causes
	}
	took := fmt.Sprintf("%s took %v", e.Label, c.Each())
	if c.Occasions > 1 {
		took += " on average"
	}
	return slices.Insert(causes, 0, took+prose.After(", in ", e.Within)+".")
}

func (b Blamer) threadOf(slice trace.SliceID) trace.ThreadID {
	if slice == trace.NoSlice {
		return trace.NoThread
	}
	return b.Trace.SliceThread(slice)
}

// waitingWords says in short how a slice spent its time.
func waitingWords(wait *Wait) string {
	switch wait.Kind {
	case WaitTimer:
		return "asleep"
	case WaitSleep:
		return "off the CPU"
	case WaitBinder:
		return "in binder calls"
	case WaitIO, WaitKernel, WaitCPU:
		return "waiting " + WaitTarget(wait.Kind, "", "")
	}
	return "waiting"
}
