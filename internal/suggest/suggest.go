// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, or false when none is a plausible correction:
// within a few typing errors of it, or holding it whole.
func Nearest(name string, candidates []string) (string, bool) {
	name = strings.ToLower(name)
	best, bestDistance := "", -1
	for _, candidate := range candidates {
		folded := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, folded)
		plausible := distance <= max(2, len(name)/4) || len(name) >= 3 && strings.Contains(folded, name)
		if plausible && (bestDistance < 0 || distance < bestDistance) {
			best, bestDistance = candidate, distance
		}
	}
	return best, bestDistance >= 0
}
