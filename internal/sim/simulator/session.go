package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/simulator/shell"
	"github.com/capture/capture/internal/sim/simulator/story"
)

// keptSessions is how many sessions a phone remembers, with their traces.
const keptSessions = 32

// ringPeriodMs is a write period so long that the buffers may fill before the first write.
const ringPeriodMs = 3_600_000

// session is a perfetto process that records, with its session in traced.
type session struct {
	*perfettoCommand
	output     io.Writer
	outputPath string
	foreign    bool
	triggers   chan *pb.TraceConfig_TriggerConfig_Trigger
	settled    chan struct{} // closed once it traces or has given up
	failed     bool          // it gave up with an error; valid once settled

	// Guarded by the phone's mutex.
	story.Session
	id        uint64
	events    []story.Event
	drainedAt int64
	uid       int // of the client that started it
	// detached says that it was started with --detach. detachKey is empty once a client has attached.
	detached  bool
	detachKey string
	disabled  bool // its file is full

	// Only for the session's own goroutine.
	stream    *story.Recording // with write_into_file
	told      int              // how many events the stream has been given
	size      uint64
	triggered bool
	snapshots int
}

func newSession(c *perfettoCommand, plan story.Session, output io.Writer) *session {
	s := &session{
		perfettoCommand: c, Session: plan, output: output,
		triggers: make(chan *pb.TraceConfig_TriggerConfig_Trigger, 16), settled: make(chan struct{}),
	}
	if file, ok := output.(*openFile); ok {
		s.outputPath = file.path
	}
	return s
}

func (s *session) running() bool { return s.process.ctx.Err() == nil }

func (s *session) usesFtrace() bool {
	waiting := s.triggerMode() == pb.TraceConfig_TriggerConfig_START_TRACING && !s.heardTrigger()
	return s.running() && !waiting && !s.disabled && !s.Phone.F2FSCrash && s.hasSource("linux.ftrace")
}

func (s *session) hasSource(name string) bool {
	return slices.ContainsFunc(s.Config.GetDataSources(), func(source *pb.TraceConfig_DataSource) bool {
		return source.GetConfig().GetName() == name
	})
}

// written returns what the output file holds. The caller holds mu.
func (s *session) written() []byte {
	if file, ok := s.output.(*openFile); ok {
		return slices.Clip(file.file.data)
	}
	return nil
}

func (s *session) triggerMode() pb.TraceConfig_TriggerConfig_TriggerMode {
	config := s.Config.GetTriggerConfig()
	if config.GetUseCloneSnapshotIfAvailable() {
		return pb.TraceConfig_TriggerConfig_CLONE_SNAPSHOT
	}
	return config.GetTriggerMode()
}

// moveToChild moves the session to a child process that has no streams.
func (s *session) moveToChild() bool {
	child, err := s.process.fork()
	if !s.check("fork", err) {
		return false
	}
	command := *s.perfettoCommand
	command.invocation = &invocation{Command: shell.Command{Streams: shell.Streams{Stdout: io.Discard, Stderr: io.Discard}}, process: child, phone: s.phone}
	s.perfettoCommand = &command
	return true
}

func (s *session) runInBackground() bool {
	if !s.moveToChild() {
		return false
	}
	child := s.process
	if s.level >= 34 { // earlier, the parent can exit before the child has left the terminal
		child.update(func() { child.terminal = nil })
	}
	go func() {
		defer child.Exit()
		s.run()
	}()
	return true
}

func (s *session) run() {
	accepted := s.start()
	if !accepted {
		s.failed = s.process.statusOr(s.status) != 0
	}
	close(s.settled)
	if accepted {
		s.record()
	}
}

func (s *session) record() {
	if s.trace() && s.process.sleep(s.phone.StopDelay) {
		s.finish()
	}
}

// start asks traced for the session, and reports whether it got it.
func (s *session) start() bool {
	if !s.process.sleep(s.phone.StartDelay) || !s.connect() {
		return false
	}
	var reason string
	s.process.update(func() {
		if s.has("background") || s.has("background-wait") {
			s.process.terminal = nil
		}
		if s.process.handled = []string{"INT"}; s.level >= 29 {
			s.process.handled = []string{"INT", "TERM"}
		}
		if reason = s.rejection(); reason == "" {
			s.register()
		}
	})
	if reason == "" {
		s.logf('I', "Connected to the Perfetto traced service, TTL: %ds", s.Config.GetDurationMs()/1000)
		return true
	}
	if s.refuse(reason, s.output); s.level == 29 { // it never hears of the refusal
		select {
		case <-s.process.caught:
		case <-s.process.ctx.Done():
		}
	}
	return false
}

// register enters the session in traced. The caller holds mu.
func (s *session) register() {
	ph := s.phone
	ph.lastSession++
	s.id, s.uid = ph.lastSession, s.process.uid
	s.beginStory()
	if s.Phone.F2FSCrash && s.hasSource("linux.ftrace") {
		ph.logLocked(probesPID, 'E', `ranslation_table.cc:133 Failed to infer ftrace field type for "f2fs_truncate_partial_nodes.nid"`)
	}
	if ended := slices.IndexFunc(ph.sessions, func(old *session) bool { return !old.running() }); ended >= 0 && len(ph.sessions) >= keptSessions {
		ph.sessions = slices.Delete(ph.sessions, ended, ended+1)
	}
	ph.sessions = append(ph.sessions, s)
}

// beginStory takes the phone as it is now for the trace's beginning. The caller holds mu.
func (s *session) beginStory() {
	s.Phone, s.Start, s.events = s.phone.describe(s.level), s.phone.uptime(), nil
	s.Phone.Apps, s.Phone.Seed, s.drainedAt = s.phone.describeApps(), s.phone.random.Uint64(), s.Start
	s.Phone.ProfilersFrom = s.Start + int64(s.phone.ProfilerDelay)
}

// trace waits until the session is to stop, and reports whether its end can still be written.
func (s *session) trace() bool {
	var timeUp, drains, ahead, snapshotDue <-chan time.Time
	if limit := cmp.Or(s.Config.GetDurationMs(), s.Config.GetTriggerConfig().GetTriggerTimeoutMs()); limit > 0 {
		timeUp = time.After(milliseconds(limit))
	}
	period := milliseconds(max(cmp.Or(s.Config.GetFileWritePeriodMs(), 5000), 100))
	if s.Config.GetWriteIntoFile() { // writes fall on multiples of the period since boot
		drains = time.After(period - s.phone.AwakeFor%period)
	}
	for began, mishaps := time.Now(), s.phone.mishaps(); ; {
		var mishapDue <-chan time.Time
		if len(mishaps) > 0 && !s.foreign {
			mishapDue = time.After(mishaps[0].after - time.Since(began))
		}
		select {
		case <-mishapDue:
			mishaps[0].befall()
			mishaps = mishaps[1:]
		case <-s.process.ctx.Done():
			return false
		case <-s.process.caught:
			if s.phone.FlushFails && !s.detached {
				s.logf('E', "Final flush unsuccessful.")
			}
			return true
		case <-timeUp:
			s.process.update(func() {
				s.Abrupt = s.detachKey != ""
				s.phone.logLocked(tracedPID, 'I', fmt.Sprintf("ng_service_impl.cc:1 FlushAndDisableTracing(%d) done, success=%s", s.id, bit(!s.phone.FlushFails)))
			})
			return true
		case <-ahead: // phones trace as they go, and not all at once on the host's cores when they stop
			s.drain(func(r *story.Recording, now int64) []byte { r.Advance(now); return nil })
		case <-drains:
			if drains = time.After(period); s.hasData() && period < milliseconds(ringPeriodMs) {
				ahead = time.After(period * 4 / 5)
			}
			if s.hasData() && !s.drain((*story.Recording).Until) {
				s.process.update(func() { s.disabled = true })
				s.logf('I', "Trace written into the output file")
				return false
			}
		case trigger := <-s.triggers:
			delay := time.After(milliseconds(trigger.GetStopDelayMs()))
			if s.triggerMode() == pb.TraceConfig_TriggerConfig_CLONE_SNAPSHOT {
				snapshotDue = cmp.Or(snapshotDue, delay)
			} else if !s.triggered {
				s.triggered, timeUp = true, delay
			}
		case <-snapshotDue:
			snapshotDue = nil
			s.saveSnapshot()
		}
	}
}

// hasData tells whether traced lets the buffers be read: not while it waits for a trigger.
func (s *session) hasData() bool {
	mode := s.triggerMode()
	return mode == pb.TraceConfig_TriggerConfig_UNSPECIFIED || mode != pb.TraceConfig_TriggerConfig_CLONE_SNAPSHOT && (s.triggered || len(s.triggers) > 0)
}

func (s *session) finish() {
	switch {
	case !s.hasData(), s.outputPath == nullDevice:
		s.save(s.output, nil)
	case s.Config.GetWriteIntoFile() && s.Config.GetFileWritePeriodMs() < ringPeriodMs:
		s.drain((*story.Recording).Finish)
		s.logf('I', "Trace written into the output file")
	case s.stream != nil:
		s.drain((*story.Recording).FinishRing)
		s.logf('I', "Trace written into the output file")
	default:
		if trace := s.snapshot(); s.running() {
			s.save(s.output, trace)
		}
	}
}

// drain appends the next part of the trace to the file, and reports whether there is room for more.
func (s *session) drain(next func(*story.Recording, int64) []byte) bool {
	var plan story.Session
	var events []story.Event
	var now int64
	s.process.update(func() {
		plan, events, now = s.Session, s.events, s.phone.uptime()
		s.drainedAt = now
	})
	if !s.running() { // after a reboot, now is on another clock
		return false
	}
	if s.stream == nil {
		s.stream = story.Begin(plan)
	}
	s.stream.Abrupt = plan.Abrupt
	s.stream.Note(events[s.told:]...)
	s.told = len(events)
	part := next(s.stream, now)
	fitting := part
	if limit := s.Config.GetMaxFileSizeBytes(); limit > 0 {
		fitting = wholePackets(part, limit-s.size)
	}
	if !s.running() {
		return false
	}
	_, err := s.output.Write(fitting)
	s.size += uint64(len(fitting))
	return err == nil && len(fitting) == len(part)
}

// wholePackets returns the packets at the start of a trace that fit into limit bytes.
func wholePackets(trace []byte, limit uint64) []byte {
	for end := 0; end < len(trace); {
		_, _, n := protowire.ConsumeField(trace[end:])
		if uint64(end+n) > limit {
			return trace[:end]
		}
		end += n
	}
	return trace
}

// snapshot returns what the session's buffers hold now.
func (s *session) snapshot() []byte {
	s.phone.mu.Lock()
	plan, events, now := s.Session, s.events, s.phone.uptime()
	plan.Start = s.drainedAt
	s.phone.mu.Unlock()
	return story.Whole(plan, events, max(now, plan.Start))
}

func (s *session) saveSnapshot() {
	name := fmt.Sprintf("%s.%d", s.outputPath, s.snapshots)
	s.snapshots++
	trace := s.snapshot()
	if file, err := s.phone.open(s.domain, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC); err == nil {
		s.save(file, trace)
	}
}

// note tells the running sessions of an event. The caller holds mu.
func (ph *phone) note(e story.Event) {
	e.At = ph.uptime()
	for _, s := range ph.sessions {
		if s.running() {
			s.events = append(s.events, e)
		}
	}
}

func (ph *phone) trigger(name string) {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	for _, s := range ph.sessions {
		awaited := s.Config.GetTriggerConfig().GetTriggers()
		i := slices.IndexFunc(awaited, func(t *pb.TraceConfig_TriggerConfig_Trigger) bool { return t.GetName() == name })
		if i < 0 || !s.running() || len(s.triggers) == cap(s.triggers) {
			continue
		}
		if s.triggerMode() == pb.TraceConfig_TriggerConfig_START_TRACING && !s.heardTrigger() {
			s.beginStory()
		}
		s.events = append(s.events, story.Event{At: ph.uptime(), Kind: story.Triggered, Name: name})
		s.triggers <- awaited[i]
	}
}

// heardTrigger reports whether one of the session's triggers has fired. The caller holds mu.
func (s *session) heardTrigger() bool {
	return slices.ContainsFunc(s.events, func(e story.Event) bool { return e.Kind == story.Triggered })
}

func (ph *phone) startForeignSession(uid int, config *pb.TraceConfig, encoded []byte, outputPath string) (pid int, err error) {
	output, err := ph.open(rootDomain, outputPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return 0, err
	}
	parent, err := ph.startShell("")
	if err != nil {
		return 0, err
	}
	defer parent.Exit()
	parent.update(func() {
		parent.args, parent.domain = []string{"perfetto", "--background", "-c", "-", "-o", outputPath}, perfettoDomain
		parent.uid, parent.underADB = uid, false
	})
	call := &invocation{Command: shell.Command{Streams: shell.Streams{Stderr: io.Discard}}, process: parent, phone: ph}
	s := newSession(&perfettoCommand{invocation: call, level: ph.SDK, domain: perfettoDomain}, story.Session{Config: config, Echo: encoded}, output)
	s.foreign = true
	var reason string
	if parent.update(func() { reason = s.rejection() }); reason != "" || !s.runInBackground() {
		return 0, errors.New(cmp.Or(reason, errTryAgain.Error()))
	}
	<-s.settled
	return s.process.pid, nil
}
