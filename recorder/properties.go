package recorder

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/link"
	"github.com/capture/capture/internal/probe"
)

// planProperties notes the values to restore. One that is already as wanted is left alone: it may
// be another capture's to restore.
func (s *Session) planProperties(current probe.Properties) {
	s.record.Restore = map[string]string{}
	for name, value := range s.options.Properties {
		if current[name] != value {
			s.record.Restore[name] = current[name]
		}
	}
	s.restored = len(s.record.Restore) == 0
}

func (s *Session) setProperties(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.record.Restore)) {
		value := s.options.Properties[name]
		// Some versions of setprop exit 0 when they are denied.
		output, err := s.link.Run(ctx, fmt.Sprintf(`setprop %s %s; [ "$(getprop %[1]s)" = %[2]s ]`, adb.Quote(name), adb.Quote(value)))
		if err != nil {
			return err
		}
		if output.ExitCode != 0 {
			return fmt.Errorf("%w: cannot set the property %s, which may need `adb root`. %s", ErrUnsupported, name, strings.TrimSpace(output.Text))
		}
	}
	return nil
}

func (s *Session) restoreProperties(ctx context.Context) error {
	if s.restored {
		return nil
	}
	var script strings.Builder
	for name, value := range s.record.Restore {
		script.WriteString(adb.Quote("setprop", name, value) + "\n")
	}
	_, err := s.link.Run(ctx, script.String())
	s.restored = err == nil
	return err
}

// enableTraced starts the tracing service, which most phones with Android 9 and 10 ship switched off.
func (s *Session) enableTraced(ctx context.Context) error {
	const limit = 5 * time.Second
	for began := time.Now(); time.Since(began) < limit; {
		output, err := s.link.Run(ctx, `setprop persist.traced.enable 1; [ "$(getprop init.svc.traced)" = running ]`)
		if err != nil {
			return err
		}
		if output.ExitCode == 0 {
			s.warnf("traced was off, and is now on for good; to undo that: adb shell setprop persist.traced.enable 0")
			return nil
		}
		if err := link.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: traced does not run, even with persist.traced.enable set; use --sideload", ErrRejected)
}
