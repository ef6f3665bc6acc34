// Package child runs programs that never outlive this one, however it ends.
package child

import (
	"fmt"
	"os/exec"
	"sync"
)

// Process is a running program, with every process that it starts.
type Process struct {
	cmd  *exec.Cmd
	kill func()
}

// Start starts cmd, which must not read from the terminal. Ctrl-C does not reach it. If cmd has a
// context, the context's end kills it. The caller must call Wait.
func Start(cmd *exec.Cmd) (*Process, error) {
	group, err := newGroup(false)
	if err != nil {
		return nil, fmt.Errorf("cannot supervise %s: %w", cmd.Path, err)
	}
	p := &Process{cmd, sync.OnceFunc(group.kill)}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error {
			p.kill()
			return cmd.Process.Kill()
		}
	}
	if err := group.start(cmd); err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

// Run starts cmd and waits for it.
func Run(cmd *exec.Cmd) error {
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	return p.Wait()
}

// Wait waits for the program to end, and then kills what it left running.
func (p *Process) Wait() error {
	defer p.kill()
	return p.cmd.Wait()
}

// Kill ends the program and all that it started. It may be called at any time, and repeatedly.
func (p *Process) Kill() { p.kill() }
