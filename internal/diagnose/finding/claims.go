package finding

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
)

// claim is time of one thread that a group tells of.
type claim struct {
	trace.Span
	by *group
}

// claims has each thread's in time order. They do not overlap.
type claims map[trace.ThreadID][]claim

// cut visits the parts of a span in order, each with the group that has claimed it, or nil.
func (c claims) cut(thread trace.ThreadID, span trace.Span, visit func(trace.Span, *group)) {
	own, done := c[thread], span.Start
	first := sort.Search(len(own), func(i int) bool { return own[i].End > span.Start })
	for i := first; i < len(own) && own[i].Start < span.End; i++ {
		if own[i].Start > done {
			visit(trace.Span{Start: done, End: own[i].Start}, nil)
		}
		visit(own[i].Clip(span), own[i].by)
		done = own[i].End
	}
	if done < span.End {
		visit(trace.Span{Start: done, End: span.End}, nil)
	}
}

// add claims what is still free of a span.
func (c claims) add(thread trace.ThreadID, span trace.Span, by *group) {
	var free []trace.Span
	c.cut(thread, span, func(part trace.Span, owner *group) {
		if owner == nil {
			free = append(free, part)
		}
	})
	for _, part := range free {
		own := c[thread]
		next := sort.Search(len(own), func(i int) bool { return own[i].Start >= part.End })
		c[thread] = slices.Insert(own, next, claim{part, by})
	}
}

// release frees the time of the groups that match.
func (c claims) release(matches func(*group) bool) {
	for thread, own := range c {
		c[thread] = slices.DeleteFunc(own, func(each claim) bool { return matches(each.by) })
	}
}
