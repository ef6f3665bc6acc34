package topics_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

// TestEveryPublicTrace also reads each cut short, which leaves slices, frames and launches open.
func TestEveryPublicTrace(t *testing.T) {
	for _, path := range testenv.Traces(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, size := range []int{len(data), len(data) * 2 / 3} {
				loaded, err := ingest.Read(t.Context(), bytes.NewReader(data[:size]), topics.All().LoadOptions(analysis.Options{}))
				if err != nil && size < len(data) && strings.Contains(err.Error(), "before its first packet") {
					continue // all of it is one compressed packet
				} else if err != nil {
					t.Fatal(err)
				}
				r := scene.Analyze(t, loaded, analysis.Options{})
				first, _ := json.Marshal(r)
				second, _ := json.Marshal(scene.Analyze(t, loaded, analysis.Options{}))
				if !bytes.Equal(first, second) {
					t.Error("two analyses differ")
				}
				for _, metric := range topics.All().Metrics() {
					_, measured := r.Metrics[metric.Name]
					if named := !strings.Contains(metric.Name, "*"); named && !measured && r.NotMeasured.Why(metric.Name) == "" {
						t.Errorf("%s is absent without a reason", metric.Name)
					}
				}
			}
		})
	}
}
func TestMetricNamesStartWithTheirTopic(t *testing.T) {
	seen := map[string]bool{}
	for _, metric := range topics.All().Metrics() {
		topic, _, _ := strings.Cut(metric.Name, ".")
		if _, err := topics.All().Parse(topic); err != nil || seen[metric.Name] || metric.Meaning == "" {
			t.Errorf("%+v: topic error %v, repeated %t", metric, err, seen[metric.Name])
		}
		seen[metric.Name] = true
	}
}
func TestEachTopicNamesTheTablesThatItNeeds(t *testing.T) {
	for _, path := range testenv.Sample(t, testenv.Traces(t), 4) {
		load := topics.All().LoadOptions(analysis.Options{})
		load.Tables = trace.AllTables
		loaded, err := ingest.Load(t.Context(), path, load)
		if err != nil {
			t.Fatal(err)
		}
		for _, topic := range topics.All() {
			o := analysis.Options{Path: path, Only: []analysis.TopicName{topic.Name}}
			alone, err := topics.All().AnalyzeFile(t.Context(), path, o)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := json.MarshalIndent(alone, "", " ")
			want, _ := json.MarshalIndent(scene.Analyze(t, loaded, o), "", " ")
			scene.Equal(t, fmt.Sprint(topic.Name, " on ", filepath.Base(path)), string(got), string(want))
		}
	}
}

func TestSlicesOnTheIdleThreadBreakNoTopic(t *testing.T) {
	s := scene.New(34)
	idle := s.Process(0, "swapper")
	for i, name := range []string{
		"Background concurrent copying GC", "GC: Wait For Completion Alloc", "Choreographer#doFrame 7", "DrawFrames 7",
		"Lock contention on a monitor lock (owner tid: 0)", "VerifyClass a.B", "bindApplication", "suspend all threads",
	} {
		scene.Slice(idle, float64(3000+500*i), float64(3400+500*i), name)
	}
	for _, apps := range [][]string{nil, {scene.App}} {
		scene.WantMetrics(t, s.Analyze(t, apps...), metric.Values{"gc.count": 0})
	}
}
