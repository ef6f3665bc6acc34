package launch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/capture/capture/internal/record/device/link"
)

const (
	swipeMillis = 200
	// flingTime lets the list come to rest after a swipe.
	flingTime = 700 * time.Millisecond
)

// Wake switches the screen on, and dismisses a swipe lock.
func Wake(ctx context.Context, shell *link.Link) error {
	_, err := shell.Run(ctx, "input keyevent KEYCODE_WAKEUP; wm dismiss-keyguard")
	return err
}

// Scroll swipes up the middle of the screen, clear of the edges where the system takes gestures. It is a
// measurement, so a lost connection is not retried.
func Scroll(ctx context.Context, shell *link.Link, swipes int) error {
	width, height, err := screenSize(ctx, shell)
	if err != nil {
		return err
	}
	for range swipes {
		output, err := shell.RunOnce(ctx, startTimeout, fmt.Sprintf("input swipe %d %d %[1]d %[3]d %d", width/2, height*3/4, height/4, swipeMillis))
		switch {
		case err != nil:
			return err
		case strings.Contains(output.Text, "INJECT_EVENTS"):
			return fmt.Errorf("the device denies input over USB; on a Xiaomi, switch on %q", "USB debugging (Security settings)")
		case output.ExitCode != 0:
			return fmt.Errorf("input said: %.200s", strings.TrimSpace(output.Text))
		}
		if err := link.Sleep(ctx, flingTime); err != nil {
			return err
		}
	}
	return nil
}

// screenSize returns that of the default display, which gets the input. Unlike `wm size`, it follows the
// rotation. A display that was added, as for casting or screen recording, is printed first.
func screenSize(ctx context.Context, shell *link.Link) (width, height int, err error) {
	output, err := shell.RunOnce(ctx, startTimeout, "dumpsys window displays | grep -E 'Display: mDisplayId=| cur='")
	if err != nil {
		return 0, 0, err
	}
	_, display, _ := strings.Cut(output.Text, "Display: mDisplayId=0")
	_, size, _ := strings.Cut(display, " cur=")
	if _, err := fmt.Sscanf(size, "%dx%d", &width, &height); err != nil {
		said := strings.TrimSpace(output.Text)
		return 0, 0, fmt.Errorf("the device does not give the size of its screen; it said: %.200s", said)
	}
	return width, height, nil
}
