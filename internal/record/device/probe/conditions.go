package probe

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/capture/capture/adb"
)

// Below this charge, phones start to save power by slowing down.
const lowBatteryPercent = 25

// State is what sways a measurement on a device.
type State struct {
	// Conditions is nil if the device reports none.
	Conditions *Conditions
	Apps       []App
}

// Conditions is the state of a device that sways a measurement.
type Conditions struct {
	BatteryPercent      *float64 `json:"battery_percent,omitempty"`
	BatteryTemperatureC *float64 `json:"battery_temperature_c,omitempty"`
	Charging            *bool    `json:"charging,omitempty"`
	// ThermalStatus runs from 0, no throttling, to 6, shutdown.
	ThermalStatus *int  `json:"thermal_status,omitempty"`
	ScreenOn      *bool `json:"screen_on,omitempty"`
}

// AskState reads the battery, thermal and screen state, and the installed builds of the apps.
func AskState(ctx context.Context, sh Shell, apps []string) (State, error) {
	script := "dumpsys battery; dumpsys thermalservice; dumpsys power | grep mWakefulness="
	var state State
	for _, app := range apps {
		if name, ok := PackageOf(app); ok {
			script += "\necho " + section + "; dumpsys package " + adb.Quote(name)
			state.Apps = append(state.Apps, App{Package: name})
		}
	}
	output, err := sh.Run(ctx, "if command -v dumpsys >/dev/null; then\n"+script+"\nfi")
	if err != nil {
		return State{}, err
	}
	parts := sections(output.Text, 1+len(state.Apps))
	if conditions := parseConditions(parts[0]); conditions != (Conditions{}) {
		state.Conditions = &conditions
	}
	for i, app := range state.Apps {
		state.Apps[i] = parseApp(app.Package, parts[1+i])
	}
	return state, nil
}

// find returns the pattern's group at its first match in text.
func find(pattern, text string) (string, bool) {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1]), true
	}
	return "", false
}

// number returns the value of the first line "name: N".
func number(name, text string) (int, bool) {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+": "); ok {
			n, err := strconv.Atoi(value)
			return n, err == nil
		}
	}
	return 0, false
}

func parseConditions(text string) Conditions {
	var c Conditions
	level, hasLevel := number("level", text)
	if scale, _ := number("scale", text); hasLevel && scale > 0 && !strings.Contains(text, "present: false") {
		c.BatteryPercent = new(100 * float64(level) / float64(scale))
		c.Charging = new(strings.Contains(text, " powered: true"))
		if tenths, ok := number("temperature", text); ok {
			c.BatteryTemperatureC = new(float64(tenths) / 10)
		}
	}
	if status, ok := number("Thermal Status", text); ok {
		c.ThermalStatus = &status
	}
	if strings.Contains(text, "mWakefulness=") {
		c.ScreenOn = new(strings.Contains(text, "mWakefulness=Awake"))
	}
	return c
}

// Spoilers says what in this state makes a measurement misleading, each with its remedy.
func (s State) Spoilers() []string {
	var spoilers []string
	for _, app := range s.Apps {
		if app.Debuggable != nil && *app.Debuggable {
			spoilers = append(spoilers, app.Package+" is a debuggable build, which runs much slower than a release; measure a profileable release build")
		}
	}
	c := s.Conditions
	if c == nil {
		return spoilers
	}
	if c.BatteryPercent != nil && *c.BatteryPercent < lowBatteryPercent {
		spoilers = append(spoilers, fmt.Sprintf("the battery is at %.0f%%, so the device may slow down; charge it past %d%%", *c.BatteryPercent, lowBatteryPercent))
	}
	if c.ThermalStatus != nil && *c.ThermalStatus > 0 {
		spoilers = append(spoilers, fmt.Sprintf("the device is thermally throttled (status %d); add --cool-to none", *c.ThermalStatus))
	}
	if c.ScreenOn != nil && !*c.ScreenOn {
		spoilers = append(spoilers, "the screen is off, so apps draw nothing; wake and unlock the device")
	}
	return spoilers
}
