//go:build unix

package child

import (
	"io"
	"os/exec"
	"syscall"
)

// group is a process group led by a shell that kills it once a pipe from us closes. The kernel
// closes that pipe even if we get SIGKILL. Linux's parent-death signal would miss grandchildren,
// and macOS has none.
type group struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

func newGroup() (*group, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{leader, lifeline}, leader.Start()
}

func (g *group) start(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.leader.Process.Pid
	return cmd.Start()
}

func (g *group) kill() {
	// The leader is not reaped yet, so its pid cannot have passed to another group.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.leader.Wait()
}
