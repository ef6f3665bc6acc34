package analysis

import "github.com/capture/capture/internal/base/text/units"

// IsMost reports whether a part is over half of a whole. The largest of many parts need not be.
func IsMost(part, whole units.Duration) bool { return part > whole/2 }

// Mostly gives the word for a part of a whole: "mostly" or "partly".
func Mostly(part, whole units.Duration) string {
	if IsMost(part, whole) {
		return "mostly"
	}
	return "partly"
}
