package simulator

import (
	"slices"

	"github.com/capture/capture/internal/base/pb"
)

// notAttached is perfetto's exit code for a key that no detached session has.
const notAttached = 2

func (c *perfettoCommand) mayDetach(config *pb.TraceConfig) bool {
	switch {
	case !c.has("detach"):
	case c.has("background") || c.has("background-wait"):
		c.fatalf("--detach and --background are mutually exclusive")
	case !config.GetWriteIntoFile():
		c.fatalf("TraceConfig's write_into_file must be true when using --detach")
	}
	return c.status == 0
}

// detach starts the session, and hands it to a process that stands for traced.
func (s *session) detach() {
	client := s.perfettoCommand
	if !s.process.sleep(s.phone.StartDelay) || !s.connect() || !s.moveToChild() {
		return
	}
	var reason string
	s.process.update(func() {
		if reason = s.rejection(); reason == "" {
			p := s.process
			p.args, p.domain, p.terminal, p.underADB = []string{"[detached]"}, systemDomain, nil, s.sideloaded()
			s.detached, s.detachKey = true, s.flags["detach"]
			s.register()
		}
	})
	if reason != "" {
		s.process.Exit()
		client.refuse(reason, s.output)
		if client.level <= 30 { // perfetto may read this refusal or the detach's first, and only the second is an error
			client.logf('I', "Trace written into the output file")
		}
		return
	}
	go func() {
		defer s.process.Exit()
		s.record()
		s.linger()
	}()
}

// linger keeps a detached session that could write no more, as traced does until a client frees it.
func (s *session) linger() {
	var isKept bool
	s.process.update(func() { isKept = s.disabled && s.detachKey != "" })
	if isKept {
		<-s.process.ctx.Done()
	}
}

// attach is --is_detached, and --attach with --stop.
func (c *perfettoCommand) attach() {
	if !c.connect() {
		return
	}
	var found *session
	var disabled bool
	key := c.flags["attach"] + c.flags["is_detached"]
	c.process.update(func() {
		sessions := c.visibleSessions()
		i := slices.IndexFunc(sessions, func(s *session) bool { return s.detachKey == key && s.uid == c.process.uid })
		if i < 0 {
			return
		}
		if found, disabled = sessions[i], sessions[i].disabled; c.has("attach") {
			found.detachKey = ""
		}
	})
	switch {
	case found == nil && c.has("attach"):
		c.fatalf("Session re-attach failed. Check service logs for details")
		c.status = notAttached
	case found == nil:
		c.status = notAttached
	case !c.has("attach"):
	case disabled: // it waits for the news of an end that has passed, and frees the session only by dying
		c.logf('E', "Final flush unsuccessful.")
		<-c.process.ctx.Done()
		found.process.update(found.process.end)
	default:
		if c.has("stop") {
			found.process.caught <- "TERM"
		}
		<-found.process.ctx.Done()
		if c.phone.FlushFails {
			c.logf('E', "Final flush unsuccessful.")
		}
		c.logf('I', "Trace written into the output file")
	}
}
