package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/doctor"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

func TestEachTroubleIsNamedWithARemedy(t *testing.T) {
	for name, c := range map[string]struct {
		device simulator.DeviceSpec
		app    string
		want   []string
	}{
		"a healthy phone": {app: "com.example"},
		"not authorised":  {device: simulator.DeviceSpec{State: "unauthorized"}, want: []string{"device failed"}},
		"Android 8":       {device: simulator.DeviceSpec{SDK: 27}, want: []string{"traced warning"}},
		"traced is off":   {device: simulator.DeviceSpec{TracedDisabled: true}, want: []string{"traced failed"}},
		"no room":         {device: simulator.DeviceSpec{FreeBytes: 1 << 20}, want: []string{"space failed"}},
		"a mistyped app":  {app: "com.exampel", want: []string{"app failed"}},
		"hot and asleep":  {device: simulator.DeviceSpec{ThermalStatus: 2, ScreenOff: true}, want: []string{"measuring warning", "measuring warning"}},
	} {
		t.Run(name, func(t *testing.T) {
			selection := fleet.Selection{Servers: []*adb.Server{simtest.Start(t, c.device).Client}}
			diagnosis := doctor.Examine(t.Context(), selection, doctor.Options{Apps: strings.Fields(c.app)})
			var got []string
			for _, check := range diagnosis.Checks {
				if check.Status == doctor.Failed || check.Status == doctor.Warning {
					got = append(got, fmt.Sprint(check.ID, " ", check.Status))
					if check.Remedy == "" {
						t.Errorf("no remedy: %+v", check)
					}
				}
			}
			if !slices.Equal(got, c.want) || len(diagnosis.Checks) < 2 {
				t.Errorf("got %q, want %q, of %+v", got, c.want, diagnosis.Checks)
			}
		})
	}
}
