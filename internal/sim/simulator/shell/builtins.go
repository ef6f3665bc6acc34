package shell

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// builtin returns the shell's own command of that name, or nil.
func (sh *shell) builtin(name string) func(args []string) int {
	if builtin := sh.flowBuiltin(name); builtin != nil {
		return builtin
	}
	switch name {
	case ":", "true", "umask":
		return func([]string) int { return 0 }
	case "false":
		return func([]string) int { return 1 }
	case "[":
		return sh.bracket
	case "test":
		return sh.test
	case "echo", "print":
		return sh.echo
	case "read":
		return sh.read
	case "set":
		return sh.set
	case "shift":
		return sh.shift
	case "unset":
		return sh.unset
	case "cd":
		return sh.cd
	case "pwd":
		return func([]string) int { return sh.print(sh.dir + "\n") }
	case "kill":
		return sh.kill
	}
	return nil
}

// flowBuiltin returns a builtin that runs other commands or changes which run next.
func (sh *shell) flowBuiltin(name string) func(args []string) int {
	switch name {
	case "break":
		return func(args []string) int { sh.jump, sh.loops = breakJump, number(args, 1); return 0 }
	case "continue":
		return func(args []string) int { sh.jump, sh.loops = continueJump, number(args, 1); return 0 }
	case "return":
		return func(args []string) int { sh.jump = returnJump; return number(args, sh.status) }
	case "exit":
		return func(args []string) int { sh.jump = exitJump; return number(args, sh.status) }
	case "eval":
		return func(args []string) int { return sh.eval(strings.Join(args, " ")) }
	case ".":
		return sh.source
	case "exec":
		return sh.exec
	case "command":
		return sh.commandBuiltin
	case "trap":
		return sh.trap
	case "wait":
		return sh.wait
	}
	return nil
}

// number returns the first argument as a number, or otherwise.
func number(args []string, otherwise int) int {
	if len(args) > 0 {
		if n, err := strconv.Atoi(args[0]); err == nil {
			return n
		}
	}
	return otherwise
}

func (sh *shell) print(text string) int {
	_, err := io.WriteString(sh.Stdout, text)
	if err == io.ErrClosedPipe { //nolint:errorlint // as the pipe returns it
		_ = sh.process.Kill(sh.process.PID(), "PIPE")
	}
	return statusOf(err == nil)
}

// echo interprets backslashes, as mksh's does.
func (sh *shell) echo(args []string) int {
	end, escapes := "\n", true
	for ; len(args) > 0 && slices.Contains([]string{"-n", "-e", "-E"}, args[0]); args = args[1:] {
		if args[0] == "-n" {
			end = ""
		} else {
			escapes = args[0] == "-e"
		}
	}
	text := strings.Join(args, " ")
	if escapes {
		text, _, _ = expand.Format(sh.expansion(), text, nil) // only a % directive can fail
	}
	return sh.print(text + end)
}

func (sh *shell) read(args []string) int {
	raw := len(args) > 0 && args[0] == "-r"
	if raw {
		args = args[1:]
	}
	if len(args) == 0 {
		args = []string{"REPLY"}
	}
	if strings.HasPrefix(args[0], "-") {
		return sh.failf("read: %s: unknown option", args[0])
	}
	line, whole := readLine(sh.Stdin)
	values := expand.ReadFields(sh.expansion(), line, len(args), raw)
	for i, name := range args {
		if sh.vars[name] = ""; i < len(values) {
			sh.vars[name] = values[i]
		}
	}
	return statusOf(whole)
}

// readLine takes no byte past the line, which the next command may want. It drops NULs, as mksh does.
func readLine(r io.Reader) (line string, whole bool) {
	var text []byte
	next := make([]byte, 1)
	for {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			return string(text), err == nil
		}
		if next[0] != 0 {
			text = append(text, next[0])
		}
	}
}

func (sh *shell) set(args []string) int {
	for i, arg := range args {
		switch {
		case arg == "--":
			sh.params = args[i+1:]
			return 0
		case len(arg) < 2 || arg[0] != '-' && arg[0] != '+':
			sh.params = args[i:]
			return 0
		}
		for _, option := range arg[1:] {
			if !strings.ContainsRune("Cefu", option) {
				return sh.failf("set: -%c: unknown option", option)
			}
			if sh.options = strings.ReplaceAll(sh.options, string(option), ""); arg[0] == '-' {
				sh.options += string(option)
			}
		}
	}
	return 0
}

func (sh *shell) shift(args []string) int {
	n := number(args, 1)
	if n < 0 || n > len(sh.params) {
		sh.jump = exitJump
		return sh.failf("shift: nothing to shift")
	}
	sh.params = sh.params[n:]
	return 0
}

func (sh *shell) unset(names []string) int {
	for _, name := range names {
		if names[0] == "-f" {
			delete(sh.functions, name)
		} else {
			delete(sh.vars, name)
		}
	}
	return 0
}

func (sh *shell) cd(args []string) int {
	dir := sh.resolve(append(args, "/")[0])
	if info, err := sh.process.Stat(dir); err != nil || !info.IsDir() {
		return 1 + sh.failf("cd: %s: No such file or directory", dir)
	}
	sh.dir = dir
	return 0
}

// signalName turns "15", "TERM" or "SIGTERM" into "TERM".
func signalName(signal string) string {
	signal = strings.TrimPrefix(strings.ToUpper(signal), "SIG")
	if n, err := strconv.Atoi(signal); err == nil {
		for name, number := range signalNumbers() {
			if number == n {
				return name
			}
		}
	}
	return signal
}

func signalNumbers() map[string]int {
	return map[string]int{"HUP": 1, "INT": 2, "QUIT": 3, "KILL": 9, "USR1": 10, "PIPE": 13, "TERM": 15}
}

// KilledBy returns the exit status of a process that a signal killed.
func KilledBy(signal string) int {
	return 128 + signalNumbers()[signal]
}

func (sh *shell) kill(args []string) int {
	signal := "TERM"
	if len(args) > 1 && args[0] == "-s" {
		signal, args = signalName(args[1]), args[2:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		signal, args = signalName(args[0][1:]), args[1:]
	}
	if signalNumbers()[signal] == 0 && signal != "0" || len(args) == 0 {
		return sh.failf("kill: usage: kill [-s signame | -signum | -signame] { job | pid | pgrp } ...")
	}
	status := 0
	for _, arg := range args {
		if pid, err := strconv.Atoi(arg); err != nil {
			status = sh.failf("kill: %s: arguments must be jobs or process IDs", arg)
		} else if err := sh.process.Kill(pid, signal); err != nil {
			status = sh.failf("kill: %s: %v", arg, err)
		}
	}
	return status
}

// trap can ignore signals and act on exit. It runs no action for a signal.
func (sh *shell) trap(args []string) int {
	for i := 1; i < len(args); i++ {
		action, signal := args[0], signalName(args[i])
		if action == "-" {
			action = ""
		}
		switch {
		case signal == "EXIT" || signal == "0":
			sh.exitTrap = action
		case action != "":
			return sh.failf("trap: %s: the simulator's shell can only ignore signals", signal)
		default:
			sh.process.Ignore(signal, args[0] == "")
		}
	}
	return 0
}

func (sh *shell) wait(pids []string) int {
	status := 0
	for _, j := range sh.jobs {
		named := slices.Contains(pids, strconv.Itoa(j.pid))
		if !named && len(pids) > 0 {
			continue
		}
		select {
		case <-j.done:
			if named {
				status = j.status
			}
		case <-sh.process.Context().Done():
			return 1
		}
	}
	return status
}

func (sh *shell) source(args []string) int {
	name := append(args, "")[0]
	file, err := sh.process.Open(sh.resolve(name), os.O_RDONLY)
	if err != nil {
		sh.jump = exitJump
		return sh.failf(".: %s: %v", name, err)
	}
	script, _ := io.ReadAll(file) // what could be read is run
	return sh.eval(string(script))
}

func (sh *shell) exec(args []string) int {
	if len(args) == 0 {
		sh.keepStreams = true
		return 0
	}
	sh.jump = exitJump
	return sh.execute(args, true)
}

func (sh *shell) commandBuiltin(args []string) int {
	if len(args) == 0 {
		return 0
	}
	if args[0] != "-v" {
		return sh.execute(args, false)
	}
	status := 0
	for _, name := range args[1:] {
		if sh.functions[name] == nil && sh.builtin(name) == nil {
			name = sh.process.Which(name)
		}
		if name == "" {
			status = 1
		} else {
			fmt.Fprintln(sh.Stdout, name)
		}
	}
	return status
}
