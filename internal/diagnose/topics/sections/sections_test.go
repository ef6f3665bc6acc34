package sections_test

import (
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestSections(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 110, "load")
	scene.Slice(s.Worker, 200, 240, "load")
	s.Main.AsyncSlice(scene.At(3000), 10*tracegen.Ms, "load")
	scene.Slice(s.System, 50, 950, "load")
	scene.Slice(s.System, 1000, 1001, "theirs")
	scene.Slice(s.Main, 400, 401, "row#1")
	scene.Slice(s.Main, 410, 412, "row#2")
	s.Main.AsyncSlice(scene.At(500), tracegen.Ms, "upload")
	s.Main.AsyncBegin(scene.At(5000), "upload", 7)
	o := analysis.Options{Apps: []string{scene.App}, Only: []analysis.TopicName{"cpu"}, Sections: []string{"load", "row#N", "lo%", "upload", "loadd", "theirs"}}
	r := s.AnalyzeWith(t, o)
	scene.WantMetrics(t, r, metric.Values{
		"section.load.count": 3, "section.load.sum_ms": 60, "section.load.mean_ms": 20, "section.load.max_ms": 40, "section.load.first_ms": 10,
		"section.row#N.sum_ms": 3, "section.lo%.count": 3, "section.upload.count": 1, "section.loadd.count": 0,
	})
	for name, reason := range map[string]string{
		"section.upload.max_ms": "had not ended after 5000 ms", "section.loadd.sum_ms": `the nearest is "load"`, "section.theirs.sum_ms": "system_server",
	} {
		if scene.WantUnmeasured(t, r, name); !strings.Contains(r.NotMeasured.Why(name), reason) {
			t.Errorf("%s: %s", name, r.NotMeasured.Why(name))
		}
	}

	o.Window = scene.Between(150*time.Millisecond, time.Second)
	scene.WantMetrics(t, s.AnalyzeWith(t, o), metric.Values{"section.load.count": 1, "section.load.first_ms": 40})
}

func TestACountOfNoneIsProofOnlyIfTheSectionNeverRan(t *testing.T) {
	for name, want := range map[string]metric.Doubt{"retry": "", "theirs": "", "loadFeeed": metric.SectionMisspelt, "upload": metric.SectionUnfinished} {
		s := scene.New(34)
		scene.Slice(s.Main, 100, 110, "loadFeed")
		scene.Slice(s.System, 1000, 1001, "theirs")
		s.Main.AsyncBegin(scene.At(5000), "upload", 7)
		count, sum := "section."+name+".count", "section."+name+".sum_ms"
		r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Budgets: []metric.Budget{{Metric: count}, {Metric: sum, Limit: 100}}})
		scene.Equal(t, name+": the doubt", metric.Doubt(r.Spoiled[count]), want)
		scene.Equal(t, name+": passed", []bool{r.Budgets[0].Passed, r.Budgets[1].Passed}, []bool{want == "", false})
	}
}

func TestACountOfNoneIsNoProofIfTheAppWasNotTraced(t *testing.T) {
	for app, want := range map[string]metric.Doubt{scene.App: "", "*": "", "com.other": metric.SectionNotTraced} {
		s := scene.New(34)
		ftrace := tracegen.Msg{}.Str(2, "view").Str(3, app) // atrace_categories and atrace_apps
		s.Config(tracegen.Msg{}.Sub(2, tracegen.Msg{}.Sub(1, tracegen.Msg{}.Str(1, "linux.ftrace").Sub(100, ftrace))))
		scene.Slice(s.Main, 100, 110, "inflate")
		r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Sections: []string{"retry"}})
		scene.Equal(t, app, metric.Doubt(r.Spoiled["section.retry.count"]), want)
	}
}
