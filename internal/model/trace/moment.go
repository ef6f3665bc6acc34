package trace

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Moment is a time in a trace: an offset from its start, or a timestamp on its clock.
type Moment struct {
	nanos       Nanos
	isTimestamp bool
}

// MomentAt returns the moment of a timestamp on the trace's clock.
func MomentAt(ts Nanos) *Moment { return &Moment{nanos: ts, isTimestamp: true} }

// MomentAfter returns the moment that is a time after the start of any trace.
func MomentAfter(offset time.Duration) *Moment { return &Moment{nanos: offset.Nanoseconds()} }

// ParseMoment reads an offset such as "1.5s", or a timestamp in nanoseconds as SQL gives it.
func ParseMoment(text string) (*Moment, error) {
	if offset, err := time.ParseDuration(text); err == nil && offset >= 0 {
		return MomentAfter(offset), nil
	}
	if ts, err := strconv.ParseInt(text, 10, 64); err == nil && ts > 0 {
		return &Moment{ts, true}, nil
	}
	return nil, fmt.Errorf("%q is neither a time from the trace's start, such as 1.5s or 200ms, nor a timestamp in nanoseconds", text)
}

// IsTimestamp reports whether the moment is tied to one trace's clock.
func (m *Moment) IsTimestamp() bool { return m != nil && m.isTimestamp }

// AsTimestamp ties the moment to a trace that starts at a time. It may be nil.
func (m *Moment) AsTimestamp(start Nanos) *Moment {
	if m == nil || m.isTimestamp {
		return m
	}
	return MomentAt(start + min(m.nanos, math.MaxInt64-start))
}

// Timestamp returns the moment's time in a trace that starts at a time.
func (m *Moment) Timestamp(start Nanos) Nanos { return m.AsTimestamp(start).nanos }

// IsNoLaterThan reports whether that holds in any trace. Either moment may be nil, and it then does not.
func (m *Moment) IsNoLaterThan(other *Moment) bool {
	return m != nil && other != nil && m.isTimestamp == other.isTimestamp && m.nanos <= other.nanos
}

func (m *Moment) in(whole Span, otherwise Nanos) (Nanos, error) {
	switch {
	case m == nil:
		return otherwise, nil
	case !m.isTimestamp:
		return whole.Start + min(m.nanos, whole.Dur()+1), nil
	case m.nanos < whole.Start:
		return 0, fmt.Errorf("the timestamp %d is before the trace, which begins at %d; for a time from its start, add a unit, as in %[1]ds",
			m.nanos, whole.Start)
	}
	return m.nanos, nil
}

// Between returns the part of a trace's span from one moment to another. Nil is its own start or end.
func Between(whole Span, from, to *Moment) (Span, error) {
	start, err := from.in(whole, whole.Start)
	if err != nil {
		return whole, fmt.Errorf("--from: %w", err)
	}
	end, err := to.in(whole, whole.End)
	switch {
	case err != nil:
		return whole, fmt.Errorf("--to: %w", err)
	case start > whole.End:
		return whole, fmt.Errorf("--from is past the end of the trace, which lasts %.3f s", time.Duration(whole.Dur()).Seconds())
	case from != nil && to != nil && end <= start:
		return whole, fmt.Errorf("--to must be later than --from")
	}
	return Span{Start: start, End: min(end, whole.End)}, nil
}

// String gives what ParseMoment reads, or "" for nil.
func (m *Moment) String() string {
	if m == nil {
		return ""
	}
	if m.isTimestamp {
		return strconv.FormatInt(m.nanos, 10)
	}
	return time.Duration(m.nanos).String()
}
