package probe

import (
	"context"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/adb"
)

// answering is a shell that prints the same whatever it is asked.
type answering string

func (a answering) Run(context.Context, string) (adb.Output, error) {
	return adb.Output{Text: string(a)}, nil
}

func TestStateIsReadFromDumpsys(t *testing.T) {
	const battery = "  AC powered: false\n  USB powered: true\n  present: true\n  level: 10\n  scale: 50\n  temperature: 312\n"
	const app = "    versionCode=42 minSdk=24\n    versionName=1.2 beta\n    flags=[ DEBUGGABLE HAS_CODE ]\n  arm64: [status=verify] [reason=install]\n"
	for name, c := range map[string]struct {
		dumpsys, want string
		spoilers      int
	}{
		"a hot phone that is asleep": {
			battery + "Thermal Status: 2\n  mWakefulness=Dozing\n" + section + "\n" + app,
			`{"Conditions":{"battery_percent":20,"battery_temperature_c":31.2,"charging":true,"thermal_status":2,"screen_on":false},` +
				`"Apps":[{"package":"com.example","version_name":"1.2 beta","version_code":42,"debuggable":true,"compilation":"verify"}]}`, 4,
		},
		"a board without a battery": {
			"  present: false\n  level: 0\n  scale: 100\n  mWakefulness=Awake\n",
			`{"Conditions":{"screen_on":true},"Apps":[{"package":"com.example"}]}`, 0,
		},
		"no dumpsys": {"", `{"Conditions":null,"Apps":[{"package":"com.example"}]}`, 0},
	} {
		state, err := AskState(t.Context(), answering(c.dumpsys), []string{"com.example:sync", "surfaceflinger"})
		if got, _ := json.Marshal(state); err != nil || string(got) != c.want || len(state.Spoilers()) != c.spoilers {
			t.Errorf("%s: %s, %q, %v", name, got, state.Spoilers(), err)
		}
	}
}

func TestOnlyAPackageCanBeMissing(t *testing.T) {
	facts := &Facts{Packages: []string{"com.example", "org.other"}}
	for app, want := range map[string]string{
		"com.example:sync": "", "surfaceflinger": "", "/system/bin/app.x": "", "com.*": "",
		"com.exampel": "did you mean com.example?", "net.nothing.like.it": "pm list packages",
	} {
		if err := facts.CheckInstalled(app); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", app, err, want)
		}
	}
	if err := new(Facts).CheckInstalled("com.example"); err != nil {
		t.Errorf("without a list of packages: %v", err)
	}
}

func TestModelsMatchAsADBOrTheDeviceSpellsThem(t *testing.T) {
	for pattern, want := range map[string]bool{"Pixel_6": true, "pixel 6": true, "Pixel*": true, "Pixel": false, "[": false} {
		if ModelMatches(pattern, "Pixel 6") != want {
			t.Errorf("%s should match: %t", pattern, want)
		}
	}
}
