package farm

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/child"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/results"
)

const (
	// terminationGrace is the time between asking a command and its children to end, and killing them.
	terminationGrace = 3 * time.Second
	// A terminal's Ctrl-C can end the command this much before we hear of it.
	interruptLag = 100 * time.Millisecond
	// exitCannotRun is a shell's code for a command that could not be started.
	exitCannotRun = 126
)

// Command is a program on the host that acts on a device.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// run returns the command's exit code, or false if ctx cut it short. Warm-up runs have number 0.
func (c *Command) run(ctx context.Context, device *adb.Device, build string, number int) (code int, ended bool) {
	if ctx.Err() != nil {
		return 0, false
	}
	command := exec.Command(c.Args[0], c.Args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = c.Stdin, c.Stdout, c.Stderr
	command.Env = append(append(os.Environ(), device.Environment()...), "CAPTURE_RUN_NUMBER="+strconv.Itoa(number), "CAPTURE_BUILD_NAME="+build)
	err := child.RunJob(ctx, command, child.Job{Grace: terminationGrace, Interactive: c.Stdin != nil})
	state := command.ProcessState
	switch {
	case state != nil && state.Success() && ctx.Err() == nil:
		return 0, true
	case link.Sleep(ctx, interruptLag) != nil:
		return 0, false
	case state == nil:
		fmt.Fprintln(c.Stderr, err)
		return exitCannotRun, true
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), true
	}
	return state.ExitCode(), true
}

// note gives the program's name and a digest of its arguments. A CI runner's workspace moves between
// jobs, so paths in it count as relative.
func (c *Command) note() string {
	if c == nil {
		return ""
	}
	name, args := filepath.Base(c.Args[0]), strings.Join(c.Args[1:], "\x00")
	if args == "" {
		return name
	}
	if dir, err := os.Getwd(); err == nil && filepath.Dir(dir) != dir {
		args = strings.ReplaceAll(args, dir, ".")
	}
	return name + " #" + results.ShortDigest(args)
}
