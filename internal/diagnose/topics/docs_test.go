package topics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestTheManualListsEveryMetric(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "metrics.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, metric := range topics.All().Metrics() {
		name := metric.Name
		for _, kind := range android.RuntimeKinds() { // these share a row
			if strings.HasPrefix(name, "runtime."+string(kind)+"_") {
				name = string(kind)
			}
		}
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/metrics.md lacks %s", metric.Name)
		}
	}
}
func TestTheManualListsEveryFinding(t *testing.T) {
	var page []byte
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page = append(page, text...)
	}
	for _, topic := range topics.All() {
		for _, id := range topic.Findings {
			if !strings.Contains(string(page), "`"+string(id)+"`") {
				t.Errorf("the manual lacks %s", id)
			}
		}
	}
}
