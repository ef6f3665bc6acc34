package viewer

import (
	"strconv"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func openingOf(t *testing.T, g *tracegen.Trace, app string) (opening View) {
	t.Helper()
	scene.AnalyzeBytes(t, g.Bytes(), analysis.Options{Apps: []string{app}, Inspect: func(s *analysis.Scope, r *analysis.Report) { opening, _ = Views(s, r) }})
	return opening
}

func TestTheZoomStaysInsideTheTrace(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 200, 9900, "load")
	parameters := openingOf(t, s.Trace, scene.App).parameters()
	for name, millis := range map[string]float64{"visStart": 1, "visEnd": 9999, "ts": 200} {
		scene.Equal(t, name, parameters.Get(name), strconv.FormatInt(scene.At(millis), 10))
	}
}

func TestAnAppWhoseNameWasCutShortIsPinned(t *testing.T) {
	const app = "com.example.shop.checkout"
	g := tracegen.New()
	main := g.Unlisted(100, 100, app[len(app)-15:])
	scene.Slice(main, 100, 101, "tick")
	scene.Run(main, 100, 101)
	if pinned := openingOf(t, g, app).Pinned; len(pinned) != 1 || pinned[0].Tid != 100 {
		t.Errorf("it pins %v", pinned)
	}
}

func span(start, end int64) trace.Span { return trace.Span{Start: start, End: end} }

func between(from, to float64) trace.Span { return span(scene.At(from), scene.At(to)) }

func TestTheCausesOwnSliceIsSelected(t *testing.T) {
	const heldByWorker = "monitor contention with owner worker (102) at void a.Cache.load()(Cache.java:12) waiters=0 blocking from int a.Cache.size()(Cache.java:40)"
	for name, tc := range map[string]struct {
		write    func(s scene.Scene)
		selected trace.Span
		tid      int
		episode  trace.Span
	}{
		"in a start": {func(s scene.Scene) { s.ColdStart(34) }, between(300, 1200), 100, between(100, 2100)},
		"behind a lock": {func(s scene.Scene) {
			scene.Slice(s.Main, 100, 400, heldByWorker)
			scene.Work(s.Worker, 50, 400, "Cache.load")
		}, between(50, 400), 102, between(100, 400)},
		"the longest of many": {func(s scene.Scene) {
			for i := range 7 {
				start := float64(100 + 1000*i)
				scene.Work(s.Main, start, start+100+float64(i), "Feed.refresh")
				scene.Slice(s.Main, start+1, start+91+float64(i), "Feed.sort")
			}
		}, between(6101, 6197), 100, between(6100, 6206)},
		"on a thread without slices": {func(s scene.Scene) {
			scene.Slice(s.Main, 100, 400, heldByWorker)
			scene.Run(s.Worker, 50, 400)
		}, between(100, 400), 100, between(100, 400)},
		"outside any slice": {func(s scene.Scene) {
			s.System.Launch(scene.At(100), 2*tracegen.Sec, 34, scene.App, "cold")
			scene.Run(s.Main, 110, 2090)
			scene.Slice(s.Main, 1900, 1950, "bindApplication")
			scene.Slice(s.Main, 2000, 2050, "activityResume")
		}, between(1900, 1950), 100, between(100, 2100)},
	} {
		s := scene.New(34)
		tc.write(s)
		view := openingOf(t, s.Trace, scene.App)
		scene.Equal(t, name, view.Selected, Slice{Ts: tc.selected.Start, Dur: tc.selected.Dur(), Pid: 100, Tid: tc.tid})
		scene.Equal(t, name+": the episode", view.Episode, tc.episode)
	}
}

func TestASliceThatNeverEndedIsSelectedAsTheUIHasIt(t *testing.T) {
	s := scene.New(34)
	s.Main.Begin(scene.At(9000), "load")
	scene.Run(s.Main, 9000, 9990)
	scene.Equal(t, "dur", openingOf(t, s.Trace, scene.App).parameters().Get("dur"), "-1")
}

func TestThePathIsATrackAndItsThreadsArePinned(t *testing.T) {
	view := openingOf(t, scene.LockedStart("a", 50, 150).Trace, scene.App)
	scene.Equal(t, "pinned", view.Pinned, []Thread{{scene.App, 100}, {"RenderThread", 101}, {"sync-1", 103}})
	at, path := view.Episode.Start, view.Tracks[1].Marks
	for _, mark := range path {
		if mark.Start != at {
			t.Errorf("%+v does not follow on from %d", mark, at)
		}
		at = mark.End
	}
	if at != view.Episode.End || path[3].Start != scene.At(300) || path[3].Name != "Db.vacuum on sync-1 (103)" {
		t.Errorf("the path is %+v", path)
	}
}

func TestADensePathKeepsTheAddressShort(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 6100, "Index.rebuild")
	for i := range 6000 {
		scene.Slice(s.Main, float64(100+i), float64(100+i)+0.75, "row")
	}
	view := openingOf(t, s.Trace, scene.App)
	scene.Equal(t, "the path", view.Tracks[1].Marks, []Mark{{between(100, 6100), "mostly row on main (100)"}})
}
