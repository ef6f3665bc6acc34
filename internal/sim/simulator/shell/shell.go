// Package shell runs POSIX shell scripts as Android's mksh does, in a simulated process.
//
// Parsing and expansion are mvdan.cc/sh's. Its interpreter is not used, because that reaches the
// host for pipes, FIFOs, $$ and PATH look-ups; this one can only do what Process offers.
package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Path is where the shell lives on a device, and how it names itself in errors.
const Path = "/system/bin/sh"

// maxDepth stops a script that recurses without end.
const maxDepth = 200

// Process is the shell's view of the system. Paths are absolute.
type Process interface {
	PID() int
	// Identity returns the parent's pid and the user's id.
	Identity() (ppid, uid int)
	// Context ends when the process is killed.
	Context() context.Context
	// Fork starts a child, which ends with Exit.
	Fork() (Process, error)
	Exit()
	// Exec runs a program in this process and returns its exit status.
	Exec(Command) int
	// Ignore sets whether this process and its later children ignore a signal, such as "HUP".
	Ignore(signal string, ignored bool)
	Kill(pid int, signal string) error
	Open(path string, flag int) (io.ReadWriteCloser, error)
	Stat(path string) (fs.FileInfo, error)
	Glob(pattern string) []string
	// Which returns the path of a program, or "".
	Which(name string) string
}

// Streams are the standard streams.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Command is a program's arguments and surroundings.
type Command struct {
	Args []string
	Dir  string
	Streams
}

// jump is a change of the flow of control that is under way.
type jump int

const (
	noJump jump = iota
	breakJump
	continueJump
	returnJump
	exitJump
)

type shell struct {
	Streams
	process   Process
	pid       int // $$, which subshells keep
	dir       string
	vars      map[string]string
	params    []string
	functions map[string]*syntax.Stmt
	shadowed  map[string]*string // what the running function's locals hide
	options   string             // the letters given to set
	exitTrap  string
	jobs      []*job
	expander  *expand.Config

	status      int
	substituted int // the status of the command's last $(...)
	jump        jump
	loops       int // that break or continue still has to leave
	depth       int
	tested      int  // how many conditions enclose the command, for set -e
	keepStreams bool // after exec without a program
}

func newShell(p Process, c Command) *shell {
	ppid, uid := p.Identity()
	return &shell{
		Streams: c.Streams, process: p, pid: p.PID(), dir: cmp.Or(c.Dir, "/"), params: c.Args,
		vars: map[string]string{
			"PATH": "/system/bin", "HOME": "/", "TMPDIR": "/data/local/tmp", "IFS": " \t\n",
			"PPID": strconv.Itoa(ppid), "USER_ID": strconv.Itoa(uid),
		},
		functions: map[string]*syntax.Stmt{},
	}
}

// Run runs a script, with c's arguments as $1 and on, and returns its exit status.
func Run(p Process, script string, c Command) int {
	sh := newShell(p, c)
	if statements, ok := sh.parse(script); ok {
		sh.runLast(statements)
	}
	return sh.finish()
}

// RunInput runs the commands that arrive on stdin, each as soon as it is whole.
func RunInput(p Process, c Command) int {
	sh := newShell(p, c)
	parser := newParser()
	for statements, err := range parser.InteractiveSeq(c.Stdin) {
		if err == nil && parser.Incomplete() {
			continue
		}
		if !sh.accept(statements, err) {
			break
		}
		sh.run(statements)
		if sh.stopped() {
			break
		}
	}
	return sh.finish()
}

func (sh *shell) eval(script string) int {
	if statements, ok := sh.parse(script); ok {
		sh.run(statements)
	}
	return sh.status
}

// finish runs the exit trap and returns the shell's status.
func (sh *shell) finish() int {
	status := sh.status
	if trap := sh.exitTrap; trap != "" {
		sh.exitTrap, sh.jump = "", noJump
		sh.eval(trap)
	}
	return status & 0xff
}

func (sh *shell) stopped() bool {
	return sh.jump != noJump || sh.process.Context().Err() != nil
}

func (sh *shell) isSet(option rune) bool {
	return strings.ContainsRune(sh.options, option)
}

// failf prints an error and returns the status for it.
func (sh *shell) failf(format string, args ...any) int {
	fmt.Fprintf(sh.Stderr, Path+": "+format+"\n", args...)
	return 1
}

// fork returns a subshell in a new process, or nil when there can be none.
func (sh *shell) fork(s Streams) *shell {
	process, err := sh.process.Fork()
	if err != nil {
		sh.status, sh.jump = sh.failf("can't fork: %v", err), exitJump
		return nil
	}
	return &shell{
		Streams: s, process: process, pid: sh.pid, dir: sh.dir, params: sh.params, options: sh.options,
		vars: maps.Clone(sh.vars), functions: maps.Clone(sh.functions),
		status: sh.status, depth: sh.depth, tested: sh.tested,
	}
}

// runForked runs statements in a shell that fork returned, and ends its process.
func (sh *shell) runForked(statements ...*syntax.Stmt) int {
	defer sh.process.Exit()
	sh.runLast(statements)
	return sh.finish()
}

// environment shows a shell's variables to package expand.
type environment struct{ *shell }

func (env environment) Get(name string) expand.Variable {
	if name == "@" || name == "*" {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, env.params...)}
	}
	value, set := env.lookUp(name)
	if !set {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (env environment) lookUp(name string) (string, bool) {
	switch {
	case name == "":
		return "", false
	case name == "?":
		return strconv.Itoa(env.status), true
	case name == "#":
		return strconv.Itoa(len(env.params)), true
	case name == "$":
		return strconv.Itoa(env.pid), true
	case name == "0":
		return Path, true
	case name == "EPOCHREALTIME":
		return fmt.Sprintf("%.6f", float64(time.Now().UnixMicro())/1e6), true
	case name == "PWD":
		return env.dir, true
	case strings.HasPrefix(name, "HOME "): // ~user, which expand would otherwise look up on the host
		return "/", true
	case name[0] >= '0' && name[0] <= '9':
		if n, _ := strconv.Atoi(name); n >= 1 && n <= len(env.params) {
			return env.params[n-1], true
		}
	}
	value, set := env.vars[name]
	return value, set
}

func (env environment) Each(yield func(string, expand.Variable) bool) {
	for name := range env.vars {
		if !yield(name, env.Get(name)) {
			return
		}
	}
}

func (env environment) Set(name string, v expand.Variable) error {
	env.vars[name] = v.String()
	return nil
}
