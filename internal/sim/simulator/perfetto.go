package simulator

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/simulator/story"
)

// perfettoVersion returns "" for the levels that cannot tell theirs.
func perfettoVersion(level int) string {
	if level < 31 {
		return ""
	}
	releases := []int{15, 15, 25, 34, 46, 49, 57}
	return fmt.Sprintf("Perfetto v%d.0 (simulated)", releases[min(level-31, len(releases)-1)])
}

type perfettoFlag struct {
	long, short string
	since       int
	takesValue  bool
}

func perfettoFlags() []perfettoFlag {
	return []perfettoFlag{
		{"config", "-c", 28, true}, {"out", "-o", 28, true}, {"no-guardrails", "", 28, false},
		{"background", "", 28, false}, {"background", "-d", 29, false}, {"txt", "", 29, false},
		{"detach", "", 29, true}, {"attach", "", 29, true}, {"is_detached", "", 29, true}, {"stop", "", 29, false},
		{"query", "", 30, false}, {"query-raw", "", 30, false}, {"version", "", 31, false},
		{"background-wait", "-D", 33, false}, {"clone", "", 34, true}, {"long", "", 35, false},
		{"clone-for-bugreport", "", 35, false}, {"clone-by-name", "", 36, true},
	}
}

// perfettoCommand is a run of perfetto or tracebox.
type perfettoCommand struct {
	*invocation
	level  int
	domain domain
	flags  map[string]string
}

func runPerfetto(c *invocation) {
	(&perfettoCommand{invocation: c, level: c.phone.SDK, domain: perfettoDomain}).run()
}

func runTracebox(c *invocation) {
	(&perfettoCommand{invocation: c, level: story.NewestLevel, domain: shellDomain}).run()
}

func (c *perfettoCommand) sideloaded() bool { return c.level == story.NewestLevel }

func (c *perfettoCommand) has(flag string) bool {
	_, set := c.flags[flag]
	return set
}

func (c *perfettoCommand) run() {
	c.process.update(func() { c.process.domain = c.domain })
	c.dropForbiddenStreams()
	switch {
	case !c.parseFlags():
	case c.has("version"):
		c.printf("%s\n", perfettoVersion(c.level))
	case c.has("query") || c.has("query-raw"):
		c.query()
	case c.has("clone") || c.has("clone-by-name"):
		c.clone()
	case c.has("attach") || c.has("is_detached"):
		c.attach()
	default:
		c.record()
	}
}

// dropForbiddenStreams does what SELinux does on exec: a file that perfetto may not use becomes /dev/null.
func (c *perfettoCommand) dropForbiddenStreams() {
	if file, ok := c.Stdin.(*openFile); ok && !c.phone.allows(c.domain, reading, file.path) {
		c.Stdin = strings.NewReader("")
	}
	for _, stream := range []*io.Writer{&c.Stdout, &c.Stderr} {
		if file, ok := (*stream).(*openFile); ok && file.path != "" && !c.phone.allows(c.domain, writing, file.path) {
			*stream = io.Discard
		}
	}
}

func (c *perfettoCommand) parseFlags() bool {
	c.flags = map[string]string{}
	known := perfettoFlags()
	for args := c.args; len(args) > 0; args = args[1:] {
		name, value, hasValue := strings.Cut(args[0], "=")
		i := slices.IndexFunc(known, func(f perfettoFlag) bool { return f.since <= c.level && (name == "--"+f.long || name == f.short) })
		if i < 0 || known[i].takesValue && !hasValue && len(args) == 1 {
			c.failf("unrecognized option '%s'\n\nUsage: perfetto", args[0])
			return false
		}
		if known[i].takesValue && !hasValue {
			value, args = args[1], args[1:]
		}
		c.flags[known[i].long] = value
	}
	return true
}

// logf writes to stderr and to logcat, as perfetto does.
func (c *perfettoCommand) logf(priority byte, format string, args ...any) {
	text := "perfetto_cmd.cc:1 " + fmt.Sprintf(format, args...)
	c.process.update(func() { c.phone.logLocked(c.process.pid, priority, text) })
	fmt.Fprintf(c.Stderr, "[%07.3f] %s\n", time.Duration(c.phone.now()%int64(1000*time.Second)).Seconds(), text)
}

func (c *perfettoCommand) fatalf(format string, args ...any) {
	c.logf('E', format, args...)
	c.status = 1
}

// connect reports whether traced is there.
func (c *perfettoCommand) connect() (connected bool) {
	c.process.update(func() { connected = c.sideloaded() || c.phone.processes[tracedPID] != nil })
	if !connected && c.level >= 34 {
		c.fatalf("Could not connect to the traced socket. Ensure traced is running or use tracebox")
	} else if !connected {
		c.fatalf("Disconnected from the Perfetto traced service")
	}
	return connected
}

func (c *perfettoCommand) readConfig() (config *pb.TraceConfig, encoded []byte, ok bool) {
	name := c.flags["config"]
	var err error
	if name == "-" {
		encoded, err = io.ReadAll(c.Stdin)
	} else if name != "" {
		encoded, err = c.phone.readFile(c.domain, c.Resolve(name))
	}
	if err != nil {
		c.fatalf("Could not open %s (errno: %v)", name, err)
		return nil, nil, false
	}
	config = &pb.TraceConfig{}
	if c.has("txt") {
		if encoded, err = compileText(name, string(encoded), c.level); err != nil {
			fmt.Fprintln(c.Stderr, err)
		}
	}
	switch {
	case err != nil || proto.Unmarshal(encoded, config) != nil:
		c.fatalf("The trace config is invalid, bailing out.")
	case len(encoded) == 0:
		c.fatalf("The TraceConfig is empty")
	}
	forgetNewer(config.ProtoReflect(), c.level)
	return config, encoded, c.status == 0
}

// openOutput returns where the trace goes, or nil.
func (c *perfettoCommand) openOutput(configured string) io.Writer {
	name, flag := c.flags["out"], os.O_WRONLY|os.O_CREATE|os.O_TRUNC
	switch {
	case name == "" && configured == "":
		c.fatalf("Either --out or --upload is required")
		return nil
	case name != "" && configured != "":
		c.fatalf("Can't pass both --out and output_path in the trace config")
		return nil
	case name == "-" && c.level >= 29:
		return c.Stdout
	case name == "":
		name, flag = configured, flag|os.O_EXCL
	}
	file, err := c.phone.open(c.domain, c.Resolve(name), flag)
	if err != nil {
		c.fatalf("Failed to open %s. If you get permission denied in /data/misc/perfetto-traces, the file might have been created by another user (errno: %v)", name, err)
		return nil
	}
	return file
}

func (c *perfettoCommand) record() {
	config, encoded, ok := c.readConfig()
	if !ok {
		return
	}
	if triggers := config.GetActivateTriggers(); len(triggers) > 0 {
		c.args = triggers
		runTrigger(c.invocation)
		return
	}
	if !c.mayDetach(config) {
		return
	}
	output := c.openOutput(config.GetOutputPath())
	if output == nil {
		return
	}
	s := newSession(c, story.Session{Config: config, Echo: encoded}, output)
	if c.has("detach") {
		s.detach()
		return
	}
	if !c.has("background") && !c.has("background-wait") {
		s.run()
		return
	}
	if !s.runInBackground() {
		return
	}
	if c.level >= 29 {
		c.printf("%d\n", s.process.pid)
	}
	if c.has("background-wait") {
		select {
		case <-s.settled:
			if s.failed {
				c.fatalf("Background process failed to start the session")
			}
		case <-c.process.ctx.Done():
		}
	}
}

// refuse reports an error of traced's. Whatever it is, perfetto exits with 0.
func (c *perfettoCommand) refuse(reason string, output io.Writer) {
	c.process.update(func() { c.phone.logLocked(tracedPID, 'E', "ng_service_impl.cc:1 "+reason) })
	if c.level >= 31 {
		c.logf('E', "Service error: %s", reason)
	}
	if file, ok := output.(*openFile); ok && c.level >= 34 && c.flags["out"] != "-" {
		_ = c.phone.remove(c.domain, file.path, false) // someone else may have been first
	}
}

func (c *perfettoCommand) clone() {
	output := c.openOutput("")
	if output == nil || !c.connect() {
		return
	}
	var original *session
	c.process.update(func() {
		for _, s := range c.visibleSessions() {
			if c.flags["clone"] == strconv.FormatUint(s.id, 10) || c.has("clone-by-name") && c.flags["clone-by-name"] == s.Config.GetUniqueSessionName() {
				original = s
			}
		}
	})
	if original == nil {
		c.refuse("Failed to clone tracing session "+c.flags["clone"]+c.flags["clone-by-name"]+": Tracing session not found", output)
		return
	}
	c.save(output, original.snapshot())
}

func (c *perfettoCommand) save(output io.Writer, trace []byte) {
	n, err := output.Write(trace)
	if err != nil {
		c.fatalf("Failed to write the trace (errno: %v)", err)
		return
	}
	c.logf('I', "Wrote %d bytes into %s", n, c.flags["out"])
}

// visibleSessions returns the running sessions of the traced that the command talks to. Each
// tracebox has its own. The caller holds mu.
func (c *perfettoCommand) visibleSessions() []*session {
	return slices.DeleteFunc(slices.Clone(c.phone.sessions), func(s *session) bool { return !s.running() || s.sideloaded() || c.sideloaded() })
}

func runTrigger(c *invocation) {
	if len(c.args) == 0 {
		c.failf("At least one trigger must be specified.")
	}
	for _, name := range c.args {
		c.phone.trigger(name)
	}
}
