package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// properties sets the system properties that a capture needs, and restores them.
//
// Captures may overlap on a device, and want different values of one property. Each record has the
// value from before them all. The latest capture's value holds, and the last to end restores that.
type properties struct {
	link   *link.Link
	record *record
	progress
	isRestored bool
}

// holdersScript prints the records of the other captures, each after a word for whether it still
// needs its properties.
const holdersScript = `for f in ` + statePrefix + `*.json; do [ -s $f ] && [ $f != $B.json ] || continue
if [ -e ${f%.json}.released ]; then echo released; else echo holds; fi; cat $f; done 2>/dev/null`

// otherCaptures returns the records of all other captures, and of those that still need their properties.
func (p *properties) otherCaptures(ctx context.Context, now probe.Properties) (all, holders []record, err error) {
	output, err := p.link.Run(ctx, holdersScript)
	lines := strings.Split(output.Text, "\n")
	for i := 1; i < len(lines); i++ {
		other, unreadable := loadRecord(lines[i], now)
		if unreadable != nil && !errors.Is(unreadable, errLaterFormat) {
			continue
		}
		all = append(all, other)
		if lines[i-1] == "holds" {
			holders = append(holders, other)
		}
	}
	return all, holders, err
}

// plan notes the values to set, and those to restore.
func (p *properties) plan(ctx context.Context, wanted map[string]string, current probe.Properties) error {
	if len(wanted) == 0 {
		return nil
	}
	others, holders, err := p.otherCaptures(ctx, current)
	if err != nil {
		return err
	}
	r := p.record
	r.Properties, r.Restore = wanted, map[string]string{}
	for name, value := range wanted {
		r.Restore[name] = current[name]
		for _, other := range others {
			original, isSaved := other.Restore[name]
			if isSaved && other.Properties[name] == current[name] {
				r.Restore[name] = original
			}
		}
		for _, holder := range holders {
			if theirs, isHeld := holder.Properties[name]; isHeld && theirs != value {
				p.warnf("the capture %s wants %s to be %q; it is %q until this one ends",
					holder.ID, name, theirs, value)
			}
		}
	}
	return nil
}

// setScript succeeds if the property has the value afterwards.
// Some versions of setprop exit 0 when they are denied.
func setScript(name, value string) string {
	const has = `[ "$(getprop %[1]s)" = %[2]s ]`
	return fmt.Sprintf(has+` || { setprop %[1]s %[2]s; `+has+`; }`, adb.Quote(name), adb.Quote(value))
}

func (p *properties) set(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(p.record.Properties)) {
		// If this is cancelled it still runs to its end, which may be after the capture has been undone.
		restore := setScript(name, p.record.Restore[name])
		undo := "if [ -e $B.released ] || [ ! -e $B.json ]; then " + restore + "; fi"
		set := setScript(name, p.record.Properties[name])
		output, err := p.link.Run(ctx, set+"; code=$?; "+undo+"; [ $code = 0 ]")
		if err != nil {
			return err
		}
		if output.ExitCode != 0 {
			return fmt.Errorf("%w: cannot set the property %s, which may need `adb root`. %s",
				ErrUnsupported, name, strings.TrimSpace(output.Text))
		}
	}
	return nil
}

// restore gives each property the value that another capture needs, or else its old one.
// Another may end meanwhile, so it looks again until nothing has changed.
func (p *properties) restore(ctx context.Context) error {
	if p.isRestored || len(p.record.Restore) == 0 {
		return nil
	}
	if _, err := p.link.Run(ctx, "[ -e $B.json ] && true >$B.released"); err != nil {
		return err
	}
	var applied map[string]string
	for {
		_, holders, err := p.otherCaptures(ctx, nil)
		if err != nil {
			return err
		}
		due := p.valuesDue(holders)
		if maps.Equal(due, applied) {
			err := gpuSources{link: p.link, record: p.record, progress: p.progress}.stopProducer(ctx, holders)
			p.isRestored = err == nil
			return err
		}
		if err := p.putBack(ctx, due); err != nil {
			return err
		}
		applied = due
	}
}

func (p *properties) valuesDue(holders []record) map[string]string {
	due := maps.Clone(p.record.Restore)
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
func (p *properties) putBack(ctx context.Context, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		output, err := p.link.Run(ctx, setScript(name, values[name]))
		if err != nil {
			return err
		}
		if output.ExitCode != 0 {
			p.warnf("the property %s could not be restored; run `adb root`, and in `adb shell`: %s",
				name, "setprop "+adb.Quote(name, values[name]))
		}
	}
	return nil
}
