package probe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ThermalStatus is PowerManager's level of throttling.
type ThermalStatus int

// ThermalNames has the name of each status.
func ThermalNames() []string {
	return []string{"none", "light", "moderate", "severe", "critical", "emergency", "shutdown"}
}

func (s ThermalStatus) String() string {
	if s < 0 || int(s) >= len(ThermalNames()) {
		return strconv.Itoa(int(s))
	}
	return ThermalNames()[s]
}

// ParseThermalStatus reads a status's name or number.
func ParseThermalStatus(text string) (ThermalStatus, error) {
	names := ThermalNames()
	level, err := strconv.Atoi(text)
	if err != nil {
		level = slices.Index(names, strings.TrimPrefix(strings.ToLower(text), "thermal_status_"))
	}
	if level < 0 || level >= len(names) {
		return 0, fmt.Errorf("%q is no thermal status; those are 0 to %d, or %s", text, len(names)-1, strings.Join(names, ", "))
	}
	return ThermalStatus(level), nil
}

// AskThermalStatus returns false for a device that has none, as before Android 10.
func AskThermalStatus(ctx context.Context, sh Shell) (status ThermalStatus, isKnown bool, err error) {
	output, err := sh.Run(ctx, "dumpsys thermalservice")
	level, isKnown := number("Thermal Status", output.Text)
	return ThermalStatus(level), isKnown, err
}
