package testenv

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// IsExhaustive says whether tests try every case, as they do under .ci/run, and not a sample.
func IsExhaustive() bool { return os.Getenv("TEST_EXHAUSTIVE") != "" }

// Trials returns how many seeded trials a test makes: all in an exhaustive run, and usual otherwise.
func Trials(all, usual int) int {
	if IsExhaustive() {
		return all
	}
	return usual
}

// Sample returns all the cases in an exhaustive run, and otherwise usual of them, in their order.
// The test's name is the seed, so every run of a test gets the same cases, and its siblings get others.
func Sample[Case any](t testing.TB, all []Case, usual int) []Case {
	if IsExhaustive() || usual >= len(all) {
		return all
	}
	seed := fnv.New64a()
	seed.Write([]byte(t.Name()))
	picks := rand.New(rand.NewPCG(seed.Sum64(), 0)).Perm(len(all))[:usual]
	slices.Sort(picks)
	sample := make([]Case, usual)
	for i, pick := range picks {
		sample[i] = all[pick]
	}
	return sample
}

// SkipUnlessExhaustive leaves a test that is slow, and has no cases to sample, to the exhaustive run.
func SkipUnlessExhaustive(t testing.TB, reason string) {
	t.Helper()
	if !IsExhaustive() {
		t.Skipf("%s, so it needs TEST_EXHAUSTIVE=1", reason)
	}
}
