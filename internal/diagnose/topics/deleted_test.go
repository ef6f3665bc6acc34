package topics_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
)

func TestADeletedMetricNamesItsSuccessor(t *testing.T) {
	known := topics.All().Metrics()
	for deleted, successor := range map[string]string{
		"power.battery_used_mah":        "battery.discharge_mah",
		"power.temperature_max_celsius": "heat.temperature_max_celsius",
	} {
		if _, err := known.ParseBudget(deleted + "=5"); err == nil || !strings.Contains(err.Error(), successor) {
			t.Errorf("a budget on %s gives %v", deleted, err)
		}
		// Stored manifests hold it, and no limit covers a neutral metric.
		if info, _ := known.Lookup(deleted); info.Direction != metric.Neutral {
			t.Errorf("%s can still fail a gate", deleted)
		}
	}
}
