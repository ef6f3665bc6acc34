package viewer

import (
	"strconv"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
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
