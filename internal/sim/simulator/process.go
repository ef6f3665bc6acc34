package simulator

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/sim/simulator/shell"
	"github.com/capture/capture/internal/sim/simulator/story"
)

const (
	maxProcesses = 2000
	maxHistory   = 4000
	maxAncestors = 100
	tick         = 10 * time.Millisecond
)

// process is a process of a phone. It is what a shell sees of the system.
type process struct {
	phone      *phone
	pid, ppid  int
	ancestors  int
	startTicks int64
	ctx        context.Context
	cancel     context.CancelFunc
	caught     chan string // the signals that a handler took

	// Guarded by the phone's mutex.
	args   []string
	domain domain
	uid    int
	// underADB puts it in adbd's cgroup, which no fork or setsid leaves.
	underADB bool
	terminal *process // the shell of the adb connection that it belongs to
	ignored  []string
	handled  []string // each only once
	killedBy string
}

// addProcess adds a process that has no goroutine, in the system's domain. The caller holds mu.
func (ph *phone) addProcess(pid int, args ...string) *process {
	p := &process{phone: ph, pid: pid, ppid: 1, args: args, domain: systemDomain, startTicks: ph.uptime() / int64(tick), caught: make(chan string, 2)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	ph.processes[pid] = p
	ph.spendArming(p)
	return p
}

// newPID returns the first of n unused ids. The caller holds mu.
func (ph *phone) newPID(n int) int {
	for ph.lastPID++; ph.processes[ph.lastPID] != nil; {
		ph.lastPID++
	}
	ph.lastPID += n - 1
	return ph.lastPID - n + 1
}

// spawn adds a process whose goroutine must call Exit. The caller holds mu.
func (ph *phone) spawn(args []string) (*process, error) {
	if ph.off || len(ph.processes) >= maxProcesses {
		return nil, errTryAgain
	}
	p := ph.addProcess(ph.newPID(1), args...)
	ph.started = keepLatest(ph.started, maxHistory, p)
	ph.running.Add(1)
	return p, nil
}

func (ph *phone) startShell(script string) (*process, error) {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	p, err := ph.spawn([]string{shell.Path, "-c", script})
	if err == nil {
		p.domain, p.terminal = shellDomain, p
		p.ppid, p.uid, p.underADB = ph.adbd.pid, ph.shellUID(), true
	}
	return p, err
}

func (p *process) PID() int                 { return p.pid }
func (p *process) Context() context.Context { return p.ctx }

func (p *process) Identity() (ppid, uid int) {
	p.update(func() { ppid, uid = p.ppid, p.uid })
	return ppid, uid
}

func (p *process) Fork() (shell.Process, error) { return p.fork() }

func (p *process) fork() (*process, error) {
	p.phone.mu.Lock()
	defer p.phone.mu.Unlock()
	if p.ctx.Err() != nil || p.ancestors >= maxAncestors {
		return nil, errTryAgain
	}
	child, err := p.phone.spawn(p.args)
	if err == nil {
		child.ppid, child.ancestors, child.domain = p.pid, p.ancestors+1, p.domain
		child.terminal, child.ignored = p.terminal, slices.Clone(p.ignored)
		child.uid, child.underADB = p.uid, p.underADB
	}
	return child, err
}

func (p *process) Exit() {
	p.update(p.end)
	p.phone.running.Done()
}

func (p *process) update(change func()) {
	p.phone.mu.Lock()
	defer p.phone.mu.Unlock()
	change()
}

// end takes the process out of the table. The caller holds mu.
func (p *process) end() {
	p.cancel()
	if p.phone.processes[p.pid] == p {
		delete(p.phone.processes, p.pid)
	}
}

func (p *process) Ignore(signal string, ignored bool) {
	p.update(func() {
		if p.ignored = without(p.ignored, signal); ignored {
			p.ignored = append(p.ignored, signal)
		}
	})
}

func without(signals []string, signal string) []string {
	return slices.DeleteFunc(signals, func(s string) bool { return s == signal })
}

// deliver acts on a signal. The caller holds mu.
func (p *process) deliver(signal string) {
	switch {
	case p.ctx.Err() != nil:
	case slices.Contains(p.handled, signal):
		p.handled, p.ignored = without(p.handled, signal), without(p.ignored, signal)
		p.caught <- signal
	case signal == "KILL" || !slices.Contains(p.ignored, signal):
		p.killedBy = signal
		p.end()
	}
}

func (p *process) Kill(pid int, signal string) error {
	p.phone.mu.Lock()
	defer p.phone.mu.Unlock()
	target := p.phone.processes[pid]
	switch {
	case target == nil || p.ctx.Err() != nil:
		return errNoProcess
	case p.phone.root.Load() || target.domain == shellDomain:
	case target.domain != perfettoDomain:
		return errNotPermitted
	case p.phone.SDK <= 28 || signal == "0" || signal == "KILL": // SELinux grants only "signal", and not on 28
		return errDenied
	}
	if signal == "0" {
		return nil
	}
	if signal != "PIPE" {
		p.phone.signals = keepLatest(p.phone.signals, maxHistory, Signal{pid, signal, strings.Join(target.args, " ")})
	}
	target.deliver(signal)
	return nil
}

// hangUp sends SIGHUP to a connection's shell, or on a terminal to all that have not left it.
func (p *process) hangUp(terminal bool) {
	p.update(func() {
		for _, other := range p.phone.processes {
			if other == p || terminal && other.terminal == p {
				other.deliver("HUP")
			}
		}
	})
}

// statusOr returns the status of a killed process, or else the given one.
func (p *process) statusOr(status int) int {
	p.update(func() {
		if p.killedBy != "" {
			status = shell.KilledBy(p.killedBy)
		}
	})
	return status
}

// sleep waits, and reports whether the process is still alive.
func (p *process) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-p.ctx.Done():
	}
	return p.ctx.Err() == nil
}

func (p *process) Open(name string, flag int) (io.ReadWriteCloser, error) {
	if p.ctx.Err() != nil {
		return nil, errNoProcess
	}
	return p.phone.open(shellDomain, name, flag)
}

func (p *process) Stat(name string) (fs.FileInfo, error) { return p.phone.stat(name) }

func (p *process) Glob(pattern string) []string {
	matches := []string{"/"}
	for part := range strings.SplitSeq(strings.Trim(pattern, "/"), "/") {
		var deeper []string
		for _, dir := range matches {
			for _, name := range p.phone.readDir(dir) {
				if ok, _ := path.Match(part, name); ok && (name[0] != '.' || part[0] == '.') {
					deeper = append(deeper, path.Join(dir, name))
				}
			}
		}
		matches = deeper
	}
	return matches
}

// kernelFile returns a file or folder of /proc or /sys that changes, or nil. The caller holds mu.
func (ph *phone) kernelFile(name string) *file {
	text := func(format string, args ...any) *file {
		return &file{data: fmt.Appendf(nil, format, args...), mode: 0o444, generated: true}
	}
	switch name {
	case "/proc/uptime":
		return text("%.2f %.2[1]f\n", time.Duration(ph.uptime()).Seconds())
	case "/proc/sys/kernel/random/boot_id":
		return text("%s\n", ph.bootID)
	case "/sys/kernel/tracing/available_events":
		return text("%s\n", strings.Join(story.KernelEvents(), "\n"))
	case "/sys/kernel/tracing/tracing_on":
		return text("%s\n", bit(slices.ContainsFunc(ph.sessions, (*session).usesFtrace)))
	}
	var pid int
	rest, isProc := strings.CutPrefix(name, "/proc/")
	number, leaf, _ := strings.Cut(rest, "/")
	if _, err := fmt.Sscan(number, &pid); !isProc || err != nil || ph.processes[pid] == nil {
		return nil
	}
	p := ph.processes[pid]
	comm := path.Base(p.args[0])
	switch comm = comm[:min(len(comm), 15)]; leaf {
	case "":
		return &file{mode: fs.ModeDir | 0o555}
	case "cmdline":
		return text("%s\x00", strings.Join(p.args, "\x00"))
	case "comm":
		return text("%s\n", comm)
	case "stat":
		return text("%d (%s) S %d %[1]d %[1]d 0 -1 4194560 100 0 0 0 1 1 0 0 20 0 1 0 %[4]d 11010048 900%s\n", pid, comm, p.ppid, p.startTicks, strings.Repeat(" 0", 28))
	}
	return nil
}

// kernelFolder lists the changing entries of a folder in /proc. The caller holds mu.
func (ph *phone) kernelFolder(dir string) []string {
	var names []string
	if dir == "/proc" {
		for pid := range maps.Keys(ph.processes) {
			names = append(names, fmt.Sprint(pid))
		}
	} else if f := ph.kernelFile(dir); f != nil && f.mode.IsDir() {
		names = []string{"cmdline", "comm", "stat"}
	}
	return names
}
