package viewer

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

// sighting is what testdata/probe.js saw in the real UI, once that had loaded a trace.
type sighting struct {
	// Selected is the slice's name, its thread's and its process's.
	Selected  [3]string
	VisibleMS [2]float64
	// Tracks has the names that each track's query gives.
	Tracks map[string][]string
}

// startRealUI serves the Perfetto UI in the folder that TEST_PERFETTO_UI names, with a probe added to its page.
func startRealUI(t *testing.T) (UI, <-chan sighting) {
	t.Helper()
	folder := os.Getenv("TEST_PERFETTO_UI")
	index, err := os.ReadFile(filepath.Join(folder, "index.html"))
	if err != nil {
		testenv.Missing(t, "TEST_PERFETTO_UI does not name the folder of a Perfetto UI")
	}
	sightings, routes := make(chan sighting, 8), http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(folder)))
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(bytes.Replace(index, []byte("<head>"), []byte(`<head><script src="probe.js"></script>`), 1))
	})
	routes.HandleFunc("/probe.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/probe.js") })
	routes.HandleFunc("POST /seen", func(_ http.ResponseWriter, r *http.Request) {
		var seen sighting
		if err := json.NewDecoder(r.Body).Decode(&seen); err != nil {
			t.Error(err)
		}
		sightings <- seen
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	ui, err := ParseUI(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return ui, sightings
}

func TestTheRealUIOpensOnTheCause(t *testing.T) {
	const hostile = `it's "$x" 100%+&#); --`
	ui, sightings := startRealUI(t)
	locked, named := scene.LockedStart("a", 50, 149), scene.LockedStart("a", 900, 0)
	scene.Slice(locked.Main, 120, 200, "App.onCreate")
	scene.Slice(locked.Main, 525, 575, "Theme.load")
	scene.Slice(named.Main, 330, 1200, hostile)
	for route, tc := range map[Route]struct {
		scene    scene.Scene
		selected [3]string
		onPath   string
		episode  [2]float64
	}{
		RouteURL:  {locked, [3]string{"Db.vacuum", "sync-1", scene.App}, "Db.vacuum on sync-1 (103)", [2]float64{100, 599}},
		RoutePage: {named, [3]string{hostile, scene.App, scene.App}, hostile + " on main (100)", [2]float64{100, 1300}},
	} {
		t.Run(string(route), func(t *testing.T) {
			page, trace := browsertest.New(t), Trace{Path: tc.scene.File(t), Opening: openingOf(t, tc.scene.Trace, scene.App)}
			session := start(t, Options{UI: ui, Route: route}, trace)
			page.Open(session.Tabs()[0].Short)
			finish(t, session)
			check := func() {
				var seen sighting
				select {
				case seen = <-sightings:
				case <-time.After(time.Minute):
					t.Fatalf("the UI loaded no trace; its console says %q", page.Errors())
				}
				scene.Equal(t, "the selected slice", seen.Selected, tc.selected)
				// The UI zooms out from a slice that fills much of the view.
				if from, to := seen.VisibleMS[0], seen.VisibleMS[1]; from > tc.episode[0] || to < tc.episode[1] || to > 4*tc.episode[1] {
					t.Errorf("%v ms are in view, for a start of %v", seen.VisibleMS, tc.episode)
				}
				findings, path := seen.Tracks["capture: findings"], seen.Tracks["capture: critical path"]
				if len(findings) == 0 || !strings.HasPrefix(findings[0], "1. ") || !slices.Contains(path, tc.onPath) {
					t.Errorf("the tracks are %q", seen.Tracks)
				}
			}
			if check(); route == RoutePage {
				page.Do(chromedp.Reload())
				check()
			}
		})
	}
}
