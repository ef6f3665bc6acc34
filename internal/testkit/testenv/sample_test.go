package testenv

import (
	"slices"
	"testing"
)

func TestOnlyAnExhaustiveRunGetsEveryCase(t *testing.T) {
	all := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}

	t.Setenv("TEST_EXHAUSTIVE", "")
	sample := Sample(t, all, 4)
	if distinct := slices.Compact(slices.Clone(sample)); len(distinct) != 4 || !slices.IsSorted(sample) {
		t.Errorf("the sample is %v, want four cases in their order", sample)
	}
	if again := Sample(t, all, 4); !slices.Equal(again, sample) {
		t.Errorf("the sample was %v, and then %v", sample, again)
	}
	if got := Sample(t, all, 20); !slices.Equal(got, all) {
		t.Errorf("a sample larger than the cases is %v", got)
	}
	if got := Trials(500, 50); got != 50 {
		t.Errorf("a usual run makes %d trials", got)
	}

	t.Setenv("TEST_EXHAUSTIVE", "1")
	if got := Sample(t, all, 4); !slices.Equal(got, all) {
		t.Errorf("an exhaustive run gets %v", got)
	}
	if got := Trials(500, 50); got != 500 {
		t.Errorf("an exhaustive run makes %d trials", got)
	}
}
