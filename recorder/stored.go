package recorder

import (
	"cmp"
	"errors"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/record/device/probe"
)

// The formats of a stored record. A detached capture has one of its own, since a release that knows
// only the first would take it for ended and delete it.
const backgroundFormat, detachedFormat = 1, 2

// storedRecord is a record as it is on the device. Only this file knows how releases differ in it.
type storedRecord struct {
	SchemaVersion int `json:"schema_version"`
	record
}

func (r *record) encode() ([]byte, error) {
	stored := storedRecord{SchemaVersion: backgroundFormat, record: *r}
	if r.isDetached {
		stored.SchemaVersion = detachedFormat
	}
	text, err := json.Marshal(stored)
	return append(text, '\n'), err
}

// errLaterFormat comes with as much of the record as this release knows.
var errLaterFormat = errors.New("the record is from a later version of capture")

// loadRecord reads the record of any release, and fills in what that release did not store. current
// has the device's system properties, or is nil.
func loadRecord(text string, current probe.Properties) (record, error) {
	var stored storedRecord
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return record{}, err
	}
	r := stored.record
	switch stored.SchemaVersion {
	case detachedFormat:
		r.isDetached = true
	case backgroundFormat:
		r.tiedToADB = cmp.Or(r.whyNotDetached(), "an earlier release of capture started it")
	default:
		return r, errLaterFormat
	}
	// The first release stored only the values to restore. Those that it set are still on the device.
	if r.Properties == nil && current != nil {
		r.Properties = map[string]string{}
		for name := range r.Restore {
			r.Properties[name] = current[name]
		}
	}
	return r, nil
}
