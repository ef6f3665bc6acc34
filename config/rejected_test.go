package config

import (
	"fmt"
	"strings"
	"testing"
)

const withForeignFields = `# Comments make these lines differ from the ones that are sent.

durration_ms: 5
buffers { size_kb: 1024 fill_policy: DISCRAD }
data_sources { config { name: "a"
  new_config { known_there: 1
    unknown_there: 2 } } }
`

// complaint is what perfetto prints about the line of c's text that holds field.
func complaint(c *Config, field, message string) string {
	before, _, _ := strings.Cut(c.Text(), field)
	return fmt.Sprintf("-:%d:3 error: %s\r\n  %s\n  ^~~\n", strings.Count(before, "\n")+1, message, field)
}

func TestRejectedFieldsGoWithTheUsersLines(t *testing.T) {
	c := users(t, withForeignFields)
	pruned, omissions := c.WithoutRejected(
		complaint(c, "fill_policy", "Unexpected value 'DISCRAD' for enum field fill_policy in proto BufferConfig") +
			complaint(c, "unknown_there", `No field named "unknown_there" in proto NewConfig`) +
			complaint(c, "durration_ms", `No field named "durration_ms" in proto TraceConfig`) +
			"[010.640] perfetto_cmd.cc:676 The trace config is invalid, bailing out.\n")
	expectLines(t, omissions,
		"fill_policy: DISCRAD (my.pbtx, line 4): the device's Perfetto does not know it; did you mean DISCARD?",
		"unknown_there (my.pbtx, line 7)",
		"durration_ms (my.pbtx, line 3): the device's Perfetto does not know it; did you mean duration_ms?")
	if text, isText := pruned.Encode(); !isText || !strings.Contains(string(text), "known_there: 1") {
		t.Fatalf("a field that the device knows is gone:\n%s", text)
	}

	pruned, omissions = pruned.WithoutRejected(complaint(pruned, "new_config", `No field named "new_config" in proto DataSourceConfig`))
	expectLines(t, omissions, "new_config (my.pbtx, line 6)")
	expectProto(t, sent(t, pruned), oneBuffer+source("a", ""))
}

func TestComplaintsAfterAnUnknownBlockAreIgnored(t *testing.T) {
	c := users(t, withForeignFields)
	_, omissions := c.WithoutRejected(complaint(c, "new_config", `No field named "new_config" in proto DataSourceConfig`) +
		complaint(c, "durration_ms", `No field named "durration_ms" in proto DataSource`))
	expectLines(t, omissions, "new_config")
}

func TestAParserThatAbortsCostsEveryUnknownField(t *testing.T) {
	pruned, omissions := users(t, withForeignFields).WithoutRejected("pbtxt_to_pb.cc:290 PERFETTO_CHECK(found_value)")
	expectLines(t, omissions, "line 4", "line 6", "line 3")
	expectProto(t, sent(t, pruned), oneBuffer+source("a", ""))
}

func TestOtherFailuresDropNothing(t *testing.T) {
	c := users(t, withForeignFields)
	for _, output := range []string{"", "Could not connect to the traced socket", "-:999:1 error: No field named \"x\""} {
		if same, omissions := c.WithoutRejected(output); same != c || len(omissions) > 0 {
			t.Errorf("%q dropped %v", output, omissions)
		}
	}
}
