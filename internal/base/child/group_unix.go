//go:build unix

package child

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// group is a process group led by a shell that kills it once a pipe from us closes. The kernel
// closes that pipe even if we get SIGKILL. Linux's parent-death signal would miss grandchildren,
// and macOS has none.
type group struct {
	leader   *exec.Cmd
	lifeline io.Closer
	// terminal is set while the group is its foreground.
	terminal *os.File
}

const leaderScript = "trap '' HUP INT TERM; read line; kill -s KILL 0"

// foregroundScript passes Ctrl-C on to the process group $1, which would have had it. It undoes
// Ctrl-Z, which would stop the group but not us, and so leave nobody to read the terminal.
const foregroundScript = `trap '' HUP TERM QUIT; trap 'kill -s INT -- -$1; again=1' INT; trap 'kill -s CONT 0; again=1' TSTP
again=1; while [ "$again" ]; do again=; read line; done; kill -s KILL 0`

func newGroup(interactive bool) (*group, error) {
	g, script := &group{}, leaderScript
	if interactive {
		if g.terminal = ownTerminal(); g.terminal != nil {
			script = foregroundScript
		}
	}
	g.leader = exec.Command("/bin/sh", "-c", script, "sh", strconv.Itoa(syscall.Getpgrp()))
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if g.lifeline, err = g.leader.StdinPipe(); err != nil {
		return nil, err
	}
	return g, g.leader.Start()
}

// ownTerminal opens the controlling terminal, or returns nil unless we are its foreground.
func ownTerminal() *os.File {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	if foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP); err != nil || foreground != syscall.Getpgrp() {
		_ = terminal.Close()
		return nil
	}
	return terminal
}

func (g *group) start(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.leader.Process.Pid
	if g.terminal != nil {
		signal.Ignore(syscall.SIGTTOU) // which would stop us as we take the terminal back
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, int(g.terminal.Fd())
	}
	return cmd.Start()
}

func (g *group) kill() {
	// The leader is not reaped yet, so its pid cannot have passed to another group.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	g.release()
}

// terminate asks the group to end, and kills what is left of it after grace.
func (g *group) terminate(grace time.Duration) {
	id := -g.leader.Process.Pid
	_ = syscall.Kill(id, syscall.SIGTERM)
	_ = g.leader.Process.Kill()
	g.release()
	// The id stays the group's for as long as it has a member.
	for began := time.Now(); syscall.Kill(id, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > grace {
			_ = syscall.Kill(id, syscall.SIGKILL)
			return
		}
	}
}

// release reaps the leader, which has been killed, and takes the terminal back.
func (g *group) release() {
	_ = g.leader.Wait()
	if g.terminal != nil {
		_ = unix.IoctlSetPointerInt(int(g.terminal.Fd()), unix.TIOCSPGRP, syscall.Getpgrp())
		_ = g.terminal.Close()
	}
}
