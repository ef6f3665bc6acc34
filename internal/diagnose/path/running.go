package path

import (
	"cmp"
	"sort"

	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// run divides a piece by its sampled functions, and each part by the speed of its CPU.
func (w *walker) run(p piece, state trace.ThreadState) {
	s := p.segment(Running, state.TS)
	s.CPU = state.CPU
	w.samplePieces(p, func(span trace.Span, function string) {
		w.speedPieces(state, span, func(kind Kind, part trace.Span) {
			s.Span, s.Kind, s.Function = part, kind, function
			w.emit(s)
		})
	})
}

// sample is a CPU sample, reduced to the innermost function of the app, which its author can change, or
// else the innermost of all.
type sample struct {
	ts       trace.Nanos
	function string
}

// samples has each thread's, and the time for which one stands.
type samples struct {
	byThread map[trace.ThreadID][]sample
	period   trace.Nanos
}

func samplesOf(t *trace.Trace, mapping *r8.Mapping) samples {
	const usualPeriod = 10e6
	if t.Samples.Len() == 0 || t.Format == trace.MethodTraceFormat || profile.SampledEvent(t) != "" {
		return samples{}
	}
	all := samples{map[trace.ThreadID][]sample{}, cmp.Or(profile.SamplePeriod(t), usualPeriod)}
	sites := profile.NewSites(t, mapping)
	for _, taken := range t.Samples.All() {
		if taken.Callsite != trace.NoCallsite {
			site := sites.Of(taken.Callsite)
			function := cmp.Or(site.AppFrame, site.Allocator, site.Frames[0])
			all.byThread[taken.Thread] = append(all.byThread[taken.Thread], sample{taken.TS, function})
		}
	}
	return all
}

// samplePieces gives each moment the function of the nearest sample, if that is within a period and was
// taken in the same slice.
func (w *walker) samplePieces(p piece, visit func(trace.Span, string)) {
	all := w.samples()
	own, done := all.byThread[p.Thread], p.Start
	first := sort.Search(len(own), func(i int) bool { return own[i].ts+all.period > p.Start })
	for i := first; i < len(own) && own[i].ts-all.period < p.End; i++ {
		span := trace.Span{Start: own[i].ts - all.period, End: own[i].ts + all.period}
		if i > 0 {
			span.Start = max(span.Start, (own[i-1].ts+own[i].ts)/2)
		}
		if i+1 < len(own) {
			span.End = min(span.End, (own[i].ts+own[i+1].ts)/2)
		}
		span = span.Clip(p.Span)
		if span.Dur() > 0 && w.nestingAt(p.Thread, own[i].ts).innermost == p.innermost {
			visit(trace.Span{Start: done, End: span.Start}, "")
			visit(span, own[i].function)
			done = span.End
		}
	}
	visit(trace.Span{Start: done, End: p.End}, "")
}
