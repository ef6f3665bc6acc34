package profile

import (
	"cmp"
	"fmt"
	"strconv"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/model/trace"
)

// builder collects the samples of one profile.
type builder struct {
	t         *trace.Trace
	options   Options
	selection selection
	profile   *Profile
	code      *code
	owners    []owner // of each sample
}

// owner is whose a sample is. An allocation has no thread, and a kernel thread may have no process.
type owner struct {
	process trace.ProcessID
	thread  trace.ThreadID
}

func threadOwner(t *trace.Trace, thread trace.ThreadID) owner {
	return owner{t.Threads[thread].Process, thread}
}

func (o owner) processName(t *trace.Trace) string {
	if o.process == trace.NoProcess {
		return "(unknown process)"
	}
	return cmp.Or(t.Processes[o.process].Name, "pid "+strconv.Itoa(int(t.Processes[o.process].PID)))
}

func (o owner) threadName(t *trace.Trace) string {
	if t.IsMainThread(o.thread) {
		return "main"
	}
	return cmp.Or(t.Threads[o.thread].Name, "tid "+strconv.Itoa(int(t.Threads[o.thread].TID)))
}

func newBuilder(t *trace.Trace, o Options) (*builder, error) {
	selected, err := o.selectIn(t)
	if err != nil {
		return nil, err
	}
	data := &pprof.Profile{DurationNanos: selected.span.Dur()}
	return &builder{
		t: t, options: o, selection: selected,
		profile: &Profile{data: data, Scope: selected.description},
		code:    newCode(t, data, namer{o.Mapping, o.FullNames}),
	}, nil
}

// describe names the profile and its values, of which chosen is the one that the formats show.
func (b *builder) describe(title, chosen string, types ...*pprof.ValueType) {
	b.profile.Title = title
	data := b.profile.data
	data.SampleType, data.DefaultSampleType, data.PeriodType = types, chosen, types[len(types)-1]
}

func (b *builder) notef(format string, args ...any) {
	b.profile.Notes = append(b.profile.Notes, fmt.Sprintf(format, args...))
}

// add appends a sample whose frames are given innermost first.
func (b *builder) add(whose owner, frames []*pprof.Location, values ...int64) {
	b.owners = append(b.owners, whose)
	b.profile.data.Sample = append(b.profile.data.Sample, &pprof.Sample{Location: frames, Value: values})
}

func (b *builder) finish() (*Profile, error) {
	if len(b.owners) == 0 {
		return nil, fmt.Errorf("%w: the selection (%s) is empty; widen it, or choose another --source", ErrNoData, cmp.Or(b.profile.Scope, "all"))
	}
	labels := map[owner]map[string][]string{} // for pprof's -tagfocus and -tagroot
	for i, sample := range b.profile.data.Sample {
		whose := b.owners[i]
		if labels[whose] == nil {
			labels[whose] = map[string][]string{processLabel: {whose.processName(b.t)}}
			if whose.thread != trace.NoThread {
				labels[whose][threadLabel] = []string{whose.threadName(b.t)}
			}
		}
		sample.Label = labels[whose]
	}
	limits := judge.LimitsOf(b.t)
	limits.Samples = b.profile.Samples
	b.profile.Caveats = limits.Sentences()
	if b.profile.whole = b.profile.Total(); len(b.code.unnamed) > 0 {
		b.profile.Unnamed = b.findUnnamed()
	}
	for _, library := range b.profile.Unnamed {
		b.notef("%v", library)
	}
	return b.profile, nil
}
