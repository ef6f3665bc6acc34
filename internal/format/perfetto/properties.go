package perfetto

import (
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

var (
	propertyKind    = globalCounter("sysprop_counter")
	deviceStateKind = trace.SliceKind("android_device_state", trace.GlobalScope)
)

// applyProperties gives the counters that atrace goes on with their first values.
func applyProperties(b *importer, ts trace.Nanos, payload []byte) {
	const properties, key, text = 1, 1, 2
	for entry := range each(payload, properties) {
		m := parse(entry)
		name, isForTracing := strings.CutPrefix(m.text(key), "debug.tracing.")
		value, err := strconv.ParseInt(m.text(text), 10, 32)
		count := func(kind *trace.TrackKind, name string) {
			b.Counters.AddTo(ts, kind, 0, b.Intern(name), float64(value))
		}
		switch {
		case !isForTracing:
		case name == "device_state":
			b.Slices.Add(ts, 0, b.Tracks.Get(deviceStateKind, 0, b.Intern("DeviceStateChanged")), b.Intern(m.text(text)), trace.NoCategory)
		case err != nil:
		case name == "screen_state":
			count(trace.ScreenStateKind, "ScreenState")
		case name == "battery_status":
			count(propertyKind, "BatteryStatus")
		case name == "plug_type":
			count(propertyKind, "PlugType")
		case strings.HasPrefix(name, "battery_stats."), name == "mcc", name == "mnc", name == "desktop_mode_visible_tasks":
			count(propertyKind, name)
		}
	}
}
