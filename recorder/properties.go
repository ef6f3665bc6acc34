package recorder

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// Captures may overlap on a device, and want different values of one property. Each record has the
// value from before them all. The latest capture's value holds, and the last to end restores that.

// holdersScript prints the records of the other captures, each after a word for whether it still needs its properties.
const holdersScript = `for f in ` + statePrefix + `*.json; do [ -s $f ] && [ $f != $B.json ] || continue
if [ -e ${f%.json}.released ]; then echo released; else echo holds; fi; cat $f; done 2>/dev/null`

// otherCaptures returns the records of all other captures, and of those that still need their properties.
func (s *Session) otherCaptures(ctx context.Context) (all, holders []record, err error) {
	output, err := s.link.Run(ctx, holdersScript)
	lines := strings.Split(output.Text, "\n")
	for i := 1; i < len(lines); i++ {
		var other record
		if json.Unmarshal([]byte(lines[i]), &other) != nil {
			continue
		}
		if all = append(all, other); lines[i-1] == "holds" {
			holders = append(holders, other)
		}
	}
	return all, holders, err
}

// planProperties notes the values to set, and those to restore.
func (s *Session) planProperties(ctx context.Context, wanted map[string]string, current probe.Properties) error {
	if len(wanted) == 0 {
		return nil
	}
	others, holders, err := s.otherCaptures(ctx)
	if err != nil {
		return err
	}
	r := &s.record
	r.Properties, r.Restore = wanted, map[string]string{}
	for name, value := range wanted {
		r.Restore[name] = current[name]
		for _, other := range others {
			// The first release's records lack the values that they set.
			original, isSaved := other.Restore[name]
			if isSaved && (other.Properties == nil || other.Properties[name] == current[name]) {
				r.Restore[name] = original
			}
		}
		for _, holder := range holders {
			if theirs, isHeld := holder.Properties[name]; isHeld && theirs != value {
				s.warnf("the capture %s wants %s to be %q; it is %q until this one ends", holder.ID, name, theirs, value)
			}
		}
	}
	s.restored = false
	return nil
}

// setScript succeeds if the property has the value afterwards. Some versions of setprop exit 0 when they are denied.
func setScript(name, value string) string {
	const has = `[ "$(getprop %[1]s)" = %[2]s ]`
	return fmt.Sprintf(has+` || { setprop %[1]s %[2]s; `+has+`; }`, adb.Quote(name), adb.Quote(value))
}

func (s *Session) setProperties(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.record.Properties)) {
		// If this is cancelled it still runs to its end, which may be after the capture has been undone.
		undo := "if [ -e $B.released ] || [ ! -e $B.json ]; then " + setScript(name, s.record.Restore[name]) + "; fi"
		output, err := s.link.Run(ctx, setScript(name, s.record.Properties[name])+"; code=$?; "+undo+"; [ $code = 0 ]")
		if err != nil {
			return err
		}
		if output.ExitCode != 0 {
			return fmt.Errorf("%w: cannot set the property %s, which may need `adb root`. %s", ErrUnsupported, name, strings.TrimSpace(output.Text))
		}
	}
	return nil
}

// restoreProperties gives each property the value that another capture needs, or else its old one.
// Another may end meanwhile, so it looks again until nothing has changed.
func (s *Session) restoreProperties(ctx context.Context) error {
	if s.restored {
		return nil
	}
	if _, err := s.link.Run(ctx, "[ -e $B.json ] && true >$B.released"); err != nil {
		return err
	}
	var applied map[string]string
	for {
		_, holders, err := s.otherCaptures(ctx)
		if err != nil {
			return err
		}
		due := s.valuesDue(holders)
		if maps.Equal(due, applied) {
			err := s.stopGPUProducer(ctx, holders)
			s.restored = err == nil
			return err
		}
		if err := s.putBack(ctx, due); err != nil {
			return err
		}
		applied = due
	}
}

func (s *Session) valuesDue(holders []record) map[string]string {
	due := maps.Clone(s.record.Restore)
	for name := range due {
		for _, holder := range holders {
			if value, isHeld := holder.Properties[name]; isHeld {
				due[name] = value
			}
		}
	}
	return due
}

// putBack only warns of a property that stays changed, since that must not keep the trace from being saved.
func (s *Session) putBack(ctx context.Context, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		output, err := s.link.Run(ctx, setScript(name, values[name]))
		if err != nil {
			return err
		}
		if output.ExitCode != 0 {
			s.warnf("the property %s could not be restored; run `adb root`, and in `adb shell`: %s", name, "setprop "+adb.Quote(name, values[name]))
		}
	}
	return nil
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
