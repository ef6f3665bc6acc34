package units_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestUnitsInSentences(t *testing.T) {
	scene.Equal(t, "texts",
		fmt.Sprintln(3*units.Microsecond, scene.Ms/4, 16667*units.Microsecond, 3469*scene.Ms, 68512*scene.Ms, units.Bytes(16998400), units.Percent(0.01), units.Percent(99.7), units.Count(1204, "frame")),
		"0.003 ms 0.25 ms 16.7 ms 3469 ms 68.5 s 17.0 MB <0.1% 99.7% 1,204 frames\n")
}
