package profile

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/trace"
)

const samplesType = "samples"

// addSamples weighs each stack by the number of CPU samples that found it.
func (b *builder) addSamples() error {
	b.describe("CPU samples", samplesType, &pprof.ValueType{Type: samplesType, Unit: string(UnitCount)})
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
			ErrNoData, humanize.Comma(stackless))
	}
	if stackless > 0 {
		b.notef("Samples without a stack, which are left out: %s.", humanize.Comma(stackless))
	}
	if cutShort > 0 {
		b.notef("Stacks that were not unwound to their root: %s.", humanize.Comma(cutShort))
	}
	if lost := b.t.Loss.SamplesLost; lost > 0 {
		b.notef("Samples that the kernel lost, in the whole trace: %s.", humanize.Comma(int64(lost)))
	}
	return nil
}

// SamplePeriod returns the CPU time that one sample stands for, or 0 where the trace does not say.
func SamplePeriod(t *trace.Trace) trace.Nanos {
	switch base := t.Timebase; {
	case base.Frequency > 0:
		return int64(uint64(time.Second) / base.Frequency)
	case base.Name == "cpu-clock" || base.Name == "task-clock":
		return int64(base.Period)
	}
	return 0
}
