package profile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

const samplesType = "samples"

// addSamples weighs each stack by the number of CPU samples that found it.
func (b *builder) addSamples() error {
	title := "CPU profile"
	if event := SampledEvent(b.t); event != "" {
		title = "Stacks at " + event
		b.notef("These samples count the event %s, not CPU time.", event)
	}
	b.describe(title, samplesType, &pprof.ValueType{Type: samplesType, Unit: string(UnitCount)})
	data := b.profile.data
	data.PeriodType = &pprof.ValueType{Type: "cpu", Unit: string(UnitNanoseconds)}
	data.Period = SamplePeriod(b.t)

	type key struct {
		thread   trace.ThreadID
		callsite trace.CallsiteID
	}
	seen := map[key]*pprof.Sample{}
	var stackless, cutShort int64
	for _, sample := range b.t.Samples.All() {
		whose := threadOwner(b.t, sample.Thread)
		if !b.selection.has(whose) || !b.selection.holds(sample.TS) {
			continue
		}
		if sample.Callsite == trace.NoCallsite {
			stackless++
			continue
		}
		if sample.UnwindError != trace.NoString {
			cutShort++
		}
		k := key{sample.Thread, sample.Callsite}
		if seen[k] == nil {
			b.add(whose, b.code.stack(sample.Callsite), 0)
			seen[k] = data.Sample[len(data.Sample)-1]
		}
		seen[k].Value[0]++
	}
	if len(seen) == 0 && stackless > 0 {
		return fmt.Errorf("%w: none of the %s samples selected has a stack; on a user build the app must be profileable or debuggable",
			ErrNoData, units.Number(stackless))
	}
	if stackless > 0 {
		b.notef("Samples without a stack, which are left out: %s.", units.Number(stackless))
	}
	if cutShort > 0 {
		b.notef("Stacks that were not unwound to their root: %s.", units.Number(cutShort))
	}
	if lost := b.t.Loss.SamplesLost; lost > 0 {
		b.notef("Samples that the kernel lost, in the whole trace: %s.", units.Number(lost))
	}
	return nil
}

// SamplePeriod returns the CPU time that one sample stands for, or 0 where the trace does not say.
func SamplePeriod(t *trace.Trace) trace.Nanos {
	switch base := t.Timebase; {
	case SampledEvent(t) != "":
	case base.Frequency > 0:
		return int64(uint64(time.Second) / base.Frequency)
	case base.Name == "cpu-clock" || base.Name == "task-clock":
		return int64(base.Period)
	}
	return 0
}

// SampledEvent names the event at which samples were taken, such as "sched_switch", or returns ""
// where they stand for CPU time.
func SampledEvent(t *trace.Trace) string {
	if name := t.Timebase.Name; name != "" {
		if slices.Contains([]string{"cpu-clock", "task-clock", "cpu-cycles", "cycles", "ref-cycles"}, name) {
			return ""
		}
		return name[strings.LastIndexAny(name, ":/")+1:]
	}
	// Android 12 does not name a tracepoint, but every stack ends in its handler.
	leaf := trace.NoString
	for _, sample := range t.Samples.All() {
		if sample.Callsite == trace.NoCallsite {
			continue
		}
		name := t.Frames[t.Callsites[sample.Callsite].Frame].Name
		if leaf != trace.NoString && name != leaf {
			return ""
		}
		leaf = name
	}
	for _, handler := range []string{"__traceiter_", "perf_trace_"} {
		if event, ok := strings.CutPrefix(t.Text(leaf), handler); ok {
			return event
		}
	}
	return ""
}

// Originators is Functions with each stack ending at its innermost frame outside the kernel and
// the C and C++ libraries. For samples of a kernel event, those are the functions that led to it.
func (p *Profile) Originators() []*Function {
	return functionsOf(func(yield func(stack) bool) {
		for s := range p.stacks() {
			end := len(s.frames)
			for end > 0 && isBelowCallers(s.frames[end-1]) {
				end--
			}
			if end > 0 {
				s.frames = s.frames[:end]
			}
			if !yield(s) {
				return
			}
		}
	})
}

func isBelowCallers(frame *pprof.Location) bool {
	file := frameFile(frame)
	return kindOf(file, "") == kindKernel || hasAnyPrefix(libraryName(file), "libc.so", "libc++") || strings.HasPrefix(frameName(frame), "std::")
}
