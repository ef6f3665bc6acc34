package analyze_test

import (
	"context"
	"fmt"
	"log"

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
		fmt.Println(finding.Severity, finding.Summary, finding.Advice)
	}
	for _, name := range []string{"cpu.app_ms", "slices.long_count", "frames.jank_pct"} {
		if value, ok := report.Metrics[name]; ok {
			fmt.Printf("%s: %.0f\n", name, value)
		} else {
			fmt.Printf("%s: %s\n", name, report.WhyNotMeasured(name))
		}
	}
	// Output:
	// medium The main thread lost 471 ms in 38 short sleeps in inflate. Replace the sleep or timed wait with a callback.
	// cpu.app_ms: 170
	// slices.long_count: 16
	// frames.jank_pct: the trace has no frames, although its config asked for that
}
