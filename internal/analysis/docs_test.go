package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/testenv"
)

func TestTheManualListsEveryMetric(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "metrics.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, metric := range analysis.KnownMetrics() {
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
