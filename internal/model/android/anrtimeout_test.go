package android

import (
	"testing"
	"time"
)

func TestANRTimeout(t *testing.T) {
	for reason, want := range map[string]time.Duration{
		"Input dispatching timed out (a is not responding. Waited 5003ms for MotionEvent)": 5003 * time.Millisecond,
		"Input dispatching timed out":                           5 * time.Second,
		"Broadcast of Intent { act=a flg=0x10000010 cmp=b/.C }": 10 * time.Second,
		"Broadcast of Intent { act=a flg=0x10 cmp=b/.C }":       60 * time.Second,
		"executing service com.example/.Sync":                   20 * time.Second,
		"executing service com.example/.Sync, waited 200001ms":  200001 * time.Millisecond,
		"No response to onStartJob":                             8 * time.Second,
	} {
		if got := ANRTimeout(reason); got != want {
			t.Errorf("%s: %v, want %v", reason, got, want)
		}
	}
}
