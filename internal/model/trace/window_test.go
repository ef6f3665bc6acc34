package trace

import (
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

func TestAWindowIsStoredAsItWasAskedFor(t *testing.T) {
	for text, window := range map[string]Window{
		`{}`:                            {},
		`{"from":"0s","to":"1.5s"}`:     {From: MomentAfter(0), To: MomentAfter(1500 * time.Millisecond)},
		`{"to":"42","during":"scroll"}`: {To: MomentAt(42), During: "scroll"},
	} {
		if written, err := json.Marshal(window); err != nil || string(written) != text {
			t.Errorf("wrote %s, %v; want %s", written, err, text)
		}
		var read Window
		if err := json.Unmarshal([]byte(text), &read); err != nil || read != window {
			t.Errorf("read %s as %v, %v", text, read, err)
		}
	}
}
