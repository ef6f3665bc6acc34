package perfetto

import "github.com/capture/capture/internal/model/trace"

// sessions tells where one recording follows another in a file. A new UUID or the config again is no
// proof of that: a clone of a session has both.
type sessions struct {
	// Either count may miss one: Android 11 and older write no start, and the config can be left out.
	configs, starts int
	// These are of the latest session.
	start    trace.Nanos
	uuid     string
	hasEnded bool
}

// noteSession counts a config or one of the service's events.
func (r *reader) noteSession(p *packet) {
	s, contents := &r.inventory.sessions, &r.trace.Contents
	switch event := parse(p.payload); {
	case p.kind == configPayload:
		if s.configs == 0 || s.starts == 0 || s.hasEnded {
			s.configs++
		}
	case event.bool(tracingDisabled):
		s.hasEnded = true
	case event.bool(tracingStarted):
		isRepeat := s.starts > 0 && p.ts == s.start && r.trace.UUID == s.uuid && !s.hasEnded
		if !isRepeat {
			s.starts++
		}
		s.start, s.uuid, s.hasEnded = p.ts, r.trace.UUID, false
		// Events from before the start are dropped, and the sessions may come in any order.
		contents.Started = min(contents.Started, p.ts)
	}
	contents.Sessions = max(s.configs, s.starts)
}
