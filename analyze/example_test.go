package analyze_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/capture/capture/analyze"
	"github.com/capture/capture/verdict"
)

func ExampleFile() {
	report, err := analyze.File(context.Background(), "../testdata/rig-cpu-memory.pftrace", analyze.Options{Apps: []string{"com.example"}})
	if err != nil {
		log.Fatal(err)
	}
	if report.Verdict.Status == verdict.Bad {
		log.Fatal(report.Verdict.Problems[0].Message)
	}
	for _, finding := range report.Findings {
		if cause := finding.Cause; cause != nil {
			fmt.Println(finding.Severity, finding.Cost.Round(time.Millisecond), cause.Kind, "in", cause.Name)
		}
	}
	for _, name := range []string{"cpu.app_ms", "slices.long_count", "frames.jank_pct"} {
		if value, ok := report.Metrics[name]; ok {
			fmt.Printf("%s: %.0f\n", name, value)
		} else {
			fmt.Printf("%s: %s\n", name, report.WhyNotMeasured(name))
		}
	}
	// Output:
	// low 230ms sleep in inflate
	// cpu.app_ms: 170
	// slices.long_count: 16
	// frames.jank_pct: the trace has no frames, although its config asked for that
}
