package browsertest

import (
	"strings"
	"testing"
)

// Other tests pass when nothing is recorded, so this one proves that faults are.
func TestFaultsAreRecorded(t *testing.T) {
	page := New(t)
	page.OpenHTML([]byte(`<img src="missing.png"><script>console.error("logged"); throw new Error("thrown")</script>`))
	page.WaitFor("document.images[0].complete")
	for _, want := range []string{"logged", "thrown"} {
		if got := strings.Join(page.Errors(), "\n"); !strings.Contains(got, want) {
			t.Errorf("errors lack %q: %s", want, got)
		}
	}
	if requests := page.Requests(); len(requests) != 2 || !strings.HasSuffix(requests[1], "missing.png") {
		t.Errorf("requests are %q", requests)
	}
}
