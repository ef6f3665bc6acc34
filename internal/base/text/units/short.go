package units

import (
	"strings"
	"time"
)

// Short writes a time as a flag takes it: 12h rather than 12h0m0s.
func Short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
