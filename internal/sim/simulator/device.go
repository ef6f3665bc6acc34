package simulator

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/simulator/shell"
	"github.com/capture/capture/internal/sim/simulator/story"
)

// Device is a phone's connection to the server. Its methods let a test watch and disturb both.
type Device struct {
	server  *Server
	phone   *phone
	serial  string
	shellV2 bool

	// Guarded by the server's mutex.
	state     string
	transport int
	unplugged bool
	forgotten bool // on the network, and the server has not been told to connect
	hook      func(request string) Fault
}

// Serial returns the device's serial.
func (d *Device) Serial() string { return d.serial }

func (d *Device) onNetwork() bool { return strings.Contains(d.serial, ":") }
func (d *Device) listed() bool    { return !d.unplugged && !d.forgotten }

// Intercept has hook decide the fate of every later request; nil ends that. A request is a service
// ("shell,v2,raw:ls", "exec:ls", "sync:"), a step of a transfer ("sync:RECV /path"), or one write
// to a shell's input ("stdin:ls\n"). hook may call the methods of Device and Server, but not Close.
func (d *Device) Intercept(hook func(request string) Fault) {
	d.change(false, func() { d.hook = hook })
}

func (d *Device) faultFor(request string) Fault {
	d.server.mu.Lock()
	hook := d.hook
	d.server.mu.Unlock()
	if hook == nil {
		return Fault{}
	}
	return hook(request)
}

// change alters the device, perhaps breaking its connections.
func (d *Device) change(disconnect bool, alter func()) {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	alter()
	for l := range d.server.links {
		if disconnect && l.device == d {
			l.close()
		}
	}
}

func (d *Device) newTransport() {
	d.server.lastTransport++
	d.transport = d.server.lastTransport
}

// Unplug pulls the cable: connections break and the device is no longer listed.
func (d *Device) Unplug() { d.change(true, func() { d.unplugged = true }) }

// Plug brings the device back, with a new transport id.
func (d *Device) Plug() {
	d.change(false, func() {
		if d.unplugged {
			d.unplugged = false
			d.newTransport()
		}
	})
}

// SetState breaks the connections and lists the device as "offline", "unauthorized", "device" and so on.
func (d *Device) SetState(state string) { d.change(true, func() { d.state = state }) }

// Reboot ends every process and connection. Files and persistent properties stay. The phone is back
// at once; unplug it first to make the reboot take time.
func (d *Device) Reboot() {
	for _, other := range d.server.devices {
		if other.phone == d.phone {
			other.change(true, other.newTransport)
		}
	}
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	d.phone.boot()
}

// RestartADB restarts adbd, as unplugging does on many phones. All that it started is killed.
func (d *Device) RestartADB() {
	d.change(true, d.newTransport)
	d.phone.restartADB()
}

// Root is `adb root`, which restarts adbd.
func (d *Device) Root() {
	d.phone.root.Store(true)
	d.RestartADB()
}

// Shell runs a script on the phone without adb, and returns both its streams and its exit status.
func (d *Device) Shell(script string) (output string, status int) {
	p, err := d.phone.startShell(script)
	if err != nil {
		return err.Error(), 1
	}
	defer p.Exit()
	// An unlinked file is a stream that background jobs can share.
	streams := &openFile{phone: d.phone, file: &file{}}
	status = p.statusOr(shell.Run(p, script, shell.Command{Streams: shell.Streams{Stdin: strings.NewReader(""), Stdout: streams, Stderr: streams}}))
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	return string(streams.file.data), status
}

// ReadFile returns a file's content, and whether it exists.
func (d *Device) ReadFile(name string) ([]byte, bool) {
	data, err := d.phone.readFile(rootDomain, name)
	return bytes.Clone(data), err == nil
}

// WriteFile puts a file anywhere on the phone.
func (d *Device) WriteFile(name string, data []byte) error {
	if err := d.phone.makeFolders(rootDomain, path.Dir(name)); err != nil {
		return err
	}
	file, err := d.phone.open(rootDomain, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err == nil {
		_, err = file.Write(data)
	}
	return err
}

// Files lists the paths of the files under a folder, at any depth.
func (d *Device) Files(dir string) []string {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.phone.files)), func(name string) bool {
		return !within(name, path.Clean(dir)) || d.phone.files[name].mode&fs.ModeDir != 0
	})
}

// SetFreeBytes changes how much more the phone's disk can take.
func (d *Device) SetFreeBytes(n int64) {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	d.phone.capacity += n - d.phone.freeBytes()
}

// Property returns a system property.
func (d *Device) Property(name string) string {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	return d.phone.properties[name]
}

// Session is a tracing session that traced accepted.
type Session struct {
	ID      uint64
	PID     int // of its perfetto or, if it is detached, of what stands for its part of traced
	Config  *pb.TraceConfig
	Output  string
	Running bool
	Killed  bool // its perfetto died before it could write the trace's end
	Foreign bool // StartForeignSession started it
	// Trace is what has been written to Output, even if that was deleted since. Do not change it.
	Trace []byte
}

// Sessions returns the latest sessions, running or not, oldest first. It leaves out those of 1 ms,
// which a recorder makes for their side effects.
func (d *Device) Sessions() []Session {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	var all []Session
	for _, s := range d.phone.sessions {
		if s.Config.GetDurationMs() == 1 {
			continue
		}
		all = append(all, Session{
			ID: s.id, PID: s.process.pid, Config: s.Config, Output: s.outputPath, Running: s.running(),
			Killed: s.process.killedBy != "", Foreign: s.foreign, Trace: s.written(),
		})
	}
	return all
}

// Signal is a signal that a kill command delivered.
type Signal struct {
	PID     int
	Name    string // such as TERM
	Command string // what the process was running
}

// Signals returns the latest signals, oldest first.
func (d *Device) Signals() []Signal {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	return slices.Clone(d.phone.signals)
}

// Started returns the command lines of the latest processes that adb and shells started, oldest
// first. A subshell counts.
func (d *Device) Started() []string {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	var commands []string
	for _, p := range d.phone.started {
		commands = append(commands, strings.Join(p.args, " "))
	}
	return commands
}

// Kill ends a process as the kernel would when memory runs out.
func (d *Device) Kill(pid int) {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	if p := d.phone.processes[pid]; p != nil {
		p.deliver("KILL")
	}
}

// ReusePID gives the pid of a process that has ended to an idle one with that command line.
func (d *Device) ReusePID(pid int, args ...string) error {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	if d.phone.processes[pid] != nil {
		return fmt.Errorf("process %d still runs", pid)
	}
	if len(args) == 0 {
		args = []string{"sleep", "infinity"}
	}
	p := d.phone.addProcess(pid, args...)
	p.domain, p.startTicks = shellDomain, p.startTicks+1 // never the tick of its predecessor
	return nil
}

// Trigger activates a trigger, as trigger_perfetto does.
func (d *Device) Trigger(name string) { d.phone.trigger(name) }

// CrashProbes crashes traced_probes. Running sessions get no data from it until RestartProbes.
func (d *Device) CrashProbes() {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	d.phone.note(story.Event{Kind: story.ProbesCrashed})
	d.phone.logLocked(tracedPID, 'I', "ng_service_impl.cc:470 Producer 1 (perfetto.traced_probes) disconnected")
}

// RestartProbes starts traced_probes again, as init does 5 s after a crash.
func (d *Device) RestartProbes() {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	d.phone.note(story.Event{Kind: story.ProbesRestarted})
}

// StartForeignSession starts another tool's session, which runs until it is stopped, and returns its perfetto's pid.
func (d *Device) StartForeignSession(name string) (pid int, err error) {
	return d.StartSessionAs(d.phone.shellUID(), name)
}

// StartSessionAs is StartForeignSession for any user, such as the system's own.
func (d *Device) StartSessionAs(uid int, name string) (pid int, err error) {
	config := &pb.TraceConfig{
		UniqueSessionName: &name,
		Buffers:           []*pb.TraceConfig_BufferConfig{{SizeKb: new(uint32(1024))}},
		DataSources:       []*pb.TraceConfig_DataSource{{Config: &pb.DataSourceConfig{Name: new("linux.process_stats")}}},
	}
	encoded, err := proto.Marshal(config)
	if err != nil {
		return 0, err
	}
	return d.phone.startForeignSession(uid, config, encoded, tracesFolder+"/"+name+".pftrace")
}
