package progress

import (
	"io"
	"regexp"
	"testing"

	"github.com/vbauerster/mpb/v8"

	"github.com/capture/capture/internal/record/farm"
)

// frames is a terminal that hands over what is drawn on it.
type frames chan string

func (f frames) Write(p []byte) (int, error) {
	f <- string(p)
	return len(p), nil
}

func TestOnlyAPullHasABar(t *testing.T) {
	screen, refresh := make(frames, 10), make(chan any)
	d := New(t.Context(), io.Discard, Options{})
	d.goLive(1, mpb.WithOutput(screen), mpb.WithManualRefresh(refresh))
	defer d.Close()
	for want, update := range map[string]farm.Update{
		`Pulling 100 B +50% \[=+>-+\]`: {Phase: farm.Pulling, Done: 50, Total: 100},
		`Pulling 100 B +100% \[=+>\]`:  {Phase: farm.Pulling, Done: 100, Total: 100},
		`Analysing *\n`:                {Phase: farm.Analyzing},
	} {
		d.Update(update)
		refresh <- nil
		if frame := <-screen; !regexp.MustCompile(want).MatchString(frame) {
			t.Errorf("drew %q, want %s", frame, want)
		}
	}
}
