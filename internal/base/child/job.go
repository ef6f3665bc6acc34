package child

import (
	"context"
	"fmt"
	"os/exec"
	"time"
)

// Job says how to run a program of the user's.
type Job struct {
	// Grace is the time between asking its processes to end and killing them.
	Grace time.Duration
	// Interactive lends it the terminal, if we have that. Ctrl-C then reaches both it and us.
	Interactive bool
}

// RunJob runs cmd until it ends or ctx does, and then ends all that it started. A daemon that has
// left its process group, as Gradle's and adb's do, is spared, except on Windows.
func RunJob(ctx context.Context, cmd *exec.Cmd, job Job) error {
	group, err := newGroup(job.Interactive)
	if err != nil {
		return fmt.Errorf("cannot supervise %s: %w", cmd.Path, err)
	}
	cmd.WaitDelay = 100 * time.Millisecond // its children may hold its output open
	if err := group.start(cmd); err != nil {
		group.kill()
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err = <-ended:
		group.terminate(job.Grace)
		return err
	case <-ctx.Done():
		group.terminate(job.Grace)
		_ = cmd.Process.Kill() // it may have left the group
		return <-ended
	}
}
