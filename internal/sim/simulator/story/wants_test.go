package story

import (
	"slices"
	"testing"
)

func TestStatsdIsASourceFromAndroid14(t *testing.T) {
	for sdk, want := range map[int]bool{33: false, 34: true} {
		if got := slices.Contains(Sources(session(t, sdk, buffer).Phone), "android.statsd"); got != want {
			t.Errorf("API %d: %v", sdk, got)
		}
	}
}

func TestAUserBuildHidesWakeupSources(t *testing.T) {
	const event = "power/wakeup_source_activate"
	for _, isDebugBuild := range []bool{false, true} {
		s := session(t, 34, buffer+ftrace(`ftrace_events: "`+event+`"`))
		s.Phone.DebugBuild = isDebugBuild
		if unknown := load(t, Whole(s, nil, begins+sec/10)).Loss.UnknownEvents; slices.Contains(unknown, event) == isDebugBuild {
			t.Errorf("on a debug build: %v, the unknown events are %q", isDebugBuild, unknown)
		}
	}
}
