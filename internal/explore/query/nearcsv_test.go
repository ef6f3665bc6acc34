package query

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/explore/query/output"
)

func TestReadsTraceProcessorsOutput(t *testing.T) {
	for printed, want := range map[string]string{
		"":                                               "",
		"\n\"a\",\"b\"\n":                                "a,b\n",
		"\"a\"\r\n-1.500000\r\n":                         "a\n-1.5\n",
		"\"a\",\"b\",\"c\"\n1,\"[NULL]\",\"\"\n":         "a,b,c\n1,,\n",
		"\"a\",\"b\"\n\"say \"hi\", then\",2\n":          "a,b\n\"say \"\"hi\"\", then\",2\n",
		"\"a\",\"b\"\n\"x\",\"y\",7\n":                   "a,b\n\"x\"\",\"\"y\",7\n",
		"\"a +\n b\",\"c\"\n\"one\n\nthree\",3\n":        "\"a +\n b\",c\n\"one\n\nthree\",3\n",
		"\"first\"\n1\n\n\"last\",\"n\"\n\"=1+1\",2\n\n": "last,n\n'=1+1,2\n",
		"\"a\",\"b\"\n\"x\",\"y\",\"z\"\n":               "can be read in two ways",
		`"a","b"` + "\n" + `"{"k":"","l":1}",2`:          "a,b\n" + `"{""k"":"""",""l"":1}",2` + "\n",
		"\"a\"\n\"cut off\n":                             "cannot read trace_processor's output",
	} {
		var text strings.Builder
		out, _ := output.New(&text, "csv")
		if err := readLastResult(strings.NewReader(printed), out); err != nil {
			if want == "" || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: %v", printed, err)
			}
		} else if _ = out.Close(); text.String() != want {
			t.Errorf("%q:\n%s", printed, cmp.Diff(want, text.String()))
		}
	}
}
