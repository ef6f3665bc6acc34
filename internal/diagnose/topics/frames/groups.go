package frames

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/trace"
)

// maxSmoothFrames bounds the frames of a process that make its baseline.
const maxSmoothFrames = 60

// group is the janky frames of one process that have one cause.
type group struct {
	groupKey
	// culprit is nil if the app was not at fault.
	culprit *blame.Culprit
	// frames were late themselves, and followers only because one of those still held their thread.
	frames, followers []judgedFrame
	// late sums how late the frames were. cost rounds each up to whole budgets, since the screen shows
	// a frame that is a little late a whole refresh later.
	late, cost units.Duration
}

type groupKey struct {
	process trace.ProcessID
	cause   blame.Cause
	// notApps has SurfaceFlinger's reasons for frames that the app drew in time.
	notApps string
	// inStartup keeps a launch's frames apart, for that finding to tell of.
	inStartup bool
}

func (g *group) count() int { return len(g.frames) + len(g.followers) }

// byLateness returns the frame at a percentile of lateness.
func (g *group) byLateness(percent int) judgedFrame {
	ranked := tally.GreatestFirst(slices.Clone(g.frames), len(g.frames), judgedFrame.lateness)
	return ranked[(len(ranked)-1)*(100-percent)/100]
}

func (g *group) spans() []trace.Span {
	var spans []trace.Span
	for _, frame := range slices.Concat(g.frames, g.followers) {
		spans = append(spans, frame.whole())
	}
	return trace.Union(spans)
}

// drawer is a process's frames so far.
type drawer struct {
	frames, janky int
	smooth        []judgedFrame
	baseline      *blame.Baseline
	// last is the group of the last frame that was late itself, and lastPath that frame's way.
	last     *group
	lastPath path
}

// typicalSmooth returns the span of the median smooth frame, or an empty one.
func (d *drawer) typicalSmooth() trace.Span {
	if len(d.smooth) == 0 {
		return trace.Span{}
	}
	var spans []trace.Span
	for i := 0; i < len(d.smooth); i += 1 + len(d.smooth)/maxSmoothFrames {
		spans = append(spans, d.smooth[i].whole())
	}
	return tally.GreatestFirst(spans, len(spans), trace.Span.Dur)[len(spans)/2]
}

// grouping sorts janky frames by cause.
type grouping struct {
	blame.Blamer
	groups  tally.ByKey[groupKey, group]
	drawers tally.ByKey[trace.ProcessID, drawer]
	// account is the last janky frame's.
	account blame.Account
}

// groupFrames explains every janky frame. The groups come in order of cost.
func groupFrames(b blame.Blamer, frames []judgedFrame) *grouping {
	g := &grouping{Blamer: b}
	for _, frame := range frames {
		d := g.drawerOf(frame.Process)
		d.frames++
		if frame.kinds == "" {
			d.smooth = append(d.smooth, frame)
		}
	}
	for _, frame := range frames {
		if frame.kinds != "" {
			g.add(frame)
		}
	}
	tally.GreatestFirst(g.groups.Rows, 0, func(g *group) units.Duration { return g.cost })
	return g
}

func (g *grouping) drawerOf(process trace.ProcessID) *drawer {
	d, _ := g.drawers.At(process)
	return d
}

func (g *grouping) add(frame judgedFrame) {
	d := g.drawerOf(frame.Process)
	d.janky++
	key := groupKey{process: frame.Process, inStartup: g.IsInStartup(frame.Process, frame.whole())}
	if !frame.byApp && frame.lateness() <= 0 {
		key.notApps = frame.kinds
		g.join(key, frame, nil, 0)
		return
	}
	way := pathOf(g.Blamer, frame)
	g.account = g.accountOf(g.account, frame, way)
	account, late := g.account, frame.lateness()
	for _, stretch := range d.lastPath.stretches {
		if stretch.Span.End > frame.due {
			var inherited units.Duration
			account, inherited = account.Since(stretch.Thread, stretch.Span.End)
			late -= inherited
		}
	}
	if late <= 0 && late < frame.lateness() {
		d.last.followers = append(d.last.followers, frame)
		d.lastPath = way
		return
	}
	culprit := g.Culprit(account, g.baselineOf(d))
	key.cause = culprit.Cause
	d.last, d.lastPath = g.join(key, frame, culprit, max(0, late)), way
}

func (g *grouping) join(key groupKey, frame judgedFrame, culprit *blame.Culprit, late units.Duration) *group {
	own, isNew := g.groups.At(key)
	if isNew {
		own.groupKey, own.culprit = key, culprit
	} else if culprit != nil {
		own.culprit.Merge(culprit)
	}
	own.frames = append(own.frames, frame)
	own.late += late
	own.cost += (late/frame.budget + 1) * frame.budget
	return own
}

func (g *grouping) accountOf(spent blame.Account, frame judgedFrame, way path) blame.Account {
	account := g.Account(spent, way.stretches...)
	if way.drawn != 0 && way.drawn < frame.Span.End {
		return account.WithGPU(trace.Span{Start: way.drawn, End: frame.Span.End})
	}
	return account
}

// baselineOf takes smooth frames from all over the window.
func (g *grouping) baselineOf(d *drawer) blame.Baseline {
	if d.baseline == nil {
		var accounts []blame.Account
		for i := 0; i < len(d.smooth); i += 1 + len(d.smooth)/maxSmoothFrames {
			accounts = append(accounts, g.accountOf(nil, d.smooth[i], pathOf(g.Blamer, d.smooth[i])))
		}
		d.baseline = new(g.BaselineOf(accounts))
	}
	return *d.baseline
}
