package report_test

import (
	"regexp"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/verdict"
)

func TestRecordsThatWereNotCountedAreNoZero(t *testing.T) {
	judged := &verdict.Verdict{Status: verdict.Good, Sources: []verdict.Source{
		{Name: "acme.unchecked", State: verdict.Unchecked},
		{Name: "acme.unsupported", State: verdict.Unsupported},
		{Name: "acme.silent", State: verdict.Silent},
		{Name: "acme.recorded", State: verdict.Recorded, Records: 12},
	}}
	text := textOf(t, scene.New(34).AnalyzeWith(t, analysis.Options{Judged: judged}), report.TextOptions{Verbose: true})
	records := map[string]string{}
	for _, row := range regexp.MustCompile(`acme\.(\w+) +\w+ +(\S+)`).FindAllStringSubmatch(text, -1) {
		records[row[1]] = row[2]
	}
	want := map[string]string{"unchecked": "-", "unsupported": "-", "silent": "0", "recorded": "12"}
	scene.Equal(t, "records", records, want)
}
