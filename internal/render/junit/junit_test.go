package junit

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWrite(t *testing.T) {
	var got strings.Builder
	err := Write(&got, "capture", []Suite{
		{Name: "Pixel <8>", Cases: []Case{
			{Name: "saved", Duration: 1500 * time.Millisecond, Details: "4 MB"},
			{Name: "budget", Outcome: Failed, Message: "\"slow\"\x1b[2J", Details: "a\n]]>"},
		}},
		{Name: "Pixel 6", Cases: []Case{
			{Name: "saved", Duration: time.Second, Outcome: Errored, Message: "offline"},
			{Name: "budget", Outcome: Skipped, Message: "no trace"},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="capture" tests="4" failures="1" errors="1" time="2.500">
  <testsuite name="Pixel &lt;8&gt;" tests="2" failures="1" errors="0" time="1.500" skipped="0">
    <testcase name="saved" classname="Pixel &lt;8&gt;" time="1.500">
      <system-out>4 MB</system-out>
    </testcase>
    <testcase name="budget" classname="Pixel &lt;8&gt;" time="0.000">
      <failure message="&#34;slow&#34;\x1b[2J">a&#xA;]]&gt;</failure>
    </testcase>
  </testsuite>
  <testsuite name="Pixel 6" tests="2" failures="0" errors="1" time="1.000" skipped="1">
    <testcase name="saved" classname="Pixel 6" time="1.000">
      <error message="offline"></error>
    </testcase>
    <testcase name="budget" classname="Pixel 6" time="0.000">
      <skipped message="no trace"></skipped>
    </testcase>
  </testsuite>
</testsuites>
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
