package recorder

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/capture/capture/internal/record/device/probe"
)

func TestEveryReleasesRecordLoadsAsTodays(t *testing.T) {
	for name, c := range map[string]struct {
		stored, tie string
		isDetached  bool
		sets        map[string]string
	}{
		"the first release's": {
			stored: `{"schema_version":1,"api_level":34,"restore":{"debug.x":"old"}}`,
			tie:    "an earlier release", sets: map[string]string{"debug.x": "now"},
		},
		"with triggers": {stored: `{"schema_version":1,"api_level":34,"triggers":true}`, tie: "triggers"},
		"detached": {
			stored:     `{"schema_version":2,"restore":{"debug.x":"old"},"properties":{"debug.x":"new"}}`,
			isDetached: true, sets: map[string]string{"debug.x": "new"},
		},
	} {
		r, err := loadRecord(c.stored, probe.Properties{"debug.x": "now", "debug.y": "other"})
		hasTie := strings.Contains(r.tiedToADB, c.tie) && (r.tiedToADB == "") == c.isDetached
		if err != nil || r.isDetached != c.isDetached || !hasTie || !maps.Equal(r.Properties, c.sets) {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestOnlyADetachedRecordIsStoredInFormat2(t *testing.T) {
	for start, r := range map[string]record{
		`{"schema_version":1,"id":"a",`: {ID: "a"},
		`{"schema_version":2,"id":"a",`: {ID: "a", isDetached: true},
	} {
		if text, err := r.encode(); err != nil || !strings.HasPrefix(string(text), start) {
			t.Errorf("got %s, %v; want it to start with %s", text, err, start)
		}
	}
}

func TestALaterRecordStillTellsItsProperties(t *testing.T) {
	r, err := loadRecord(`{"schema_version":3,"properties":{"debug.x":"new"}}`, nil)
	if !errors.Is(err, errLaterFormat) || r.Properties["debug.x"] != "new" {
		t.Errorf("got %+v, %v", r, err)
	}
}
