package allocs

import (
	"slices"
	"testing"
)

func TestDifferentStacksReadDifferently(t *testing.T) {
	rows := []Allocator{{Stack: []string{"grow", "add", "parse", "load"}}, {Stack: []string{"grow", "add", "draw", "load"}}, {Stack: []string{"copy", "add", "parse"}}}
	if got, want := Sites(rows, 1), []string{"grow < add < parse", "grow < add < draw", "copy"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
