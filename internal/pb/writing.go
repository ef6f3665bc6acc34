package pb

import (
	"cmp"
	"time"
)

// RingWritePeriod makes a ring of a session that writes its own file: no write is due until it ends.
const RingWritePeriod = 7 * 24 * time.Hour

// WritePeriod returns how often traced adds to the file while it records, or 0 if it writes only at the end.
func (c *TraceConfig) WritePeriod() time.Duration {
	const tracedDefaultMs, asGoodAsNever = 5000, 24 * time.Hour
	period := time.Duration(cmp.Or(c.GetFileWritePeriodMs(), tracedDefaultMs)) * time.Millisecond
	if !c.GetWriteIntoFile() || period >= asGoodAsNever {
		return 0
	}
	return period
}
