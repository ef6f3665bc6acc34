package pb

import (
	"cmp"
	"time"
)

// RingWritePeriod makes a ring of a session that writes its own file. traced writes whenever the time awake
// since boot is a multiple of the period, so a session that is running then drains once before its end.
// The longest period under 2³¹ ms makes that rarest.
const RingWritePeriod = 24 * 24 * time.Hour

// WritePeriod returns how often traced adds to the file while it records, or 0 if it writes only at the end.
func (c *TraceConfig) WritePeriod() time.Duration {
	const tracedDefaultMs, asGoodAsNever = 5000, 24 * time.Hour
	period := time.Duration(cmp.Or(c.GetFileWritePeriodMs(), tracedDefaultMs)) * time.Millisecond
	if !c.GetWriteIntoFile() || period >= asGoodAsNever {
		return 0
	}
	return period
}
