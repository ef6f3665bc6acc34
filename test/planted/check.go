package planted

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/topics"
)

// Check analyses a run's trace. It returns an error if the first finding does not name the planted
// cause, or if a healthy run has a finding above low.
func (p Plan) Check(t testing.TB, path string) error {
	t.Helper()
	report, err := topics.All().AnalyzeFile(t.Context(), path, analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	first := finding.Finding{Severity: finding.Low, Summary: "No findings."}
	if len(report.Findings) > 0 {
		first = report.Findings[0]
	}
	if p.Kind == Healthy && first.Severity == finding.Low || p.Kind != Healthy && p.isNamedBy(first) {
		return nil
	}
	return fmt.Errorf("planted %v, and the report begins: [%s] %s %q", p, first.Severity, first.Summary, first.Causes)
}

// isNamedBy reports whether a finding's summary or first cause names what was planted, and not the decoy.
func (p Plan) isNamedBy(f finding.Finding) bool {
	said, word := f.Summary+strings.Join(tally.First(f.Causes, 1), ""), p.Name
	if p.Kind == "gc" {
		word = "garbage collector"
	}
	return strings.Contains(said, word) && !strings.Contains(f.Summary, p.decoyName)
}
