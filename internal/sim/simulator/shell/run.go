package shell

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) run(statements []*syntax.Stmt) {
	for _, statement := range statements {
		sh.statement(statement, false)
	}
}

// runLast runs all that a process has left to do. A lone program takes the process over.
func (sh *shell) runLast(statements []*syntax.Stmt) {
	if len(statements) == 1 {
		sh.statement(statements[0], true)
		return
	}
	sh.run(statements)
}

func (sh *shell) statement(statement *syntax.Stmt, last bool) {
	if sh.stopped() {
		return
	}
	if sh.depth++; sh.depth > maxDepth {
		sh.status, sh.jump = sh.failf("nested too deeply"), exitJump
	} else if statement.Background {
		sh.background(statement)
	} else {
		sh.foreground(statement, last)
	}
	sh.depth--
}

func (sh *shell) foreground(statement *syntax.Stmt, last bool) {
	outer := sh.Streams
	if sh.redirect(statement.Redirs) {
		sh.command(statement.Cmd, last)
	} else {
		sh.status = 1
	}
	if len(statement.Redirs) > 0 && !sh.keepStreams {
		sh.Streams = outer
	}
	sh.keepStreams = false
	_, isList := statement.Cmd.(*syntax.BinaryCmd)
	switch {
	case statement.Negated && sh.jump == noJump:
		sh.status = statusOf(sh.status != 0)
	case sh.status != 0 && sh.isSet('e') && sh.tested == 0 && !isList:
		sh.jump = exitJump
	}
}

func statusOf(ok bool) int {
	if ok {
		return 0
	}
	return 1
}

func (sh *shell) command(command syntax.Command, last bool) {
	switch c := command.(type) {
	case nil:
		sh.status = 0
	case *syntax.CallExpr:
		sh.call(c, last)
	case *syntax.Block:
		sh.run(c.Stmts)
	case *syntax.Subshell:
		if child := sh.fork(sh.Streams); child != nil {
			sh.status = child.runForked(c.Stmts...)
		}
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe {
			sh.pipeline(c)
		} else if sh.holds(c.X) == (c.Op == syntax.AndStmt) {
			sh.statement(c.Y, false)
		}
	case *syntax.IfClause:
		sh.conditional(c)
	case *syntax.WhileClause:
		sh.whileLoop(c)
	case *syntax.ForClause:
		sh.forLoop(c)
	case *syntax.CaseClause:
		sh.choose(c)
	case *syntax.FuncDecl:
		sh.status = 1 // the parser lets zsh's functions without a name through
		if c.Name != nil {
			sh.functions[c.Name.Value], sh.status = c.Body, 0
		}
	case *syntax.DeclClause:
		sh.declare(c)
	}
}

// holds runs a condition.
func (sh *shell) holds(condition ...*syntax.Stmt) bool {
	sh.tested++
	sh.run(condition)
	sh.tested--
	return sh.status == 0
}

func (sh *shell) conditional(clause *syntax.IfClause) {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 || sh.holds(clause.Cond...) {
			sh.run(clause.Then)
			return
		}
	}
	if !sh.stopped() {
		sh.status = 0
	}
}

func (sh *shell) whileLoop(loop *syntax.WhileClause) {
	status := 0
	for sh.holds(loop.Cond...) != loop.Until && !sh.stopped() {
		goOn := sh.iterate(loop.Do)
		if status = sh.status; !goOn {
			break
		}
	}
	if !sh.stopped() {
		sh.status = status
	}
}

func (sh *shell) forLoop(loop *syntax.ForClause) {
	words, values := loop.Loop.(*syntax.WordIter), sh.params
	if words.InPos.IsValid() {
		values = sh.fields(words.Items)
	}
	sh.status = 0
	for _, value := range values {
		if sh.vars[words.Name.Value] = value; !sh.iterate(loop.Do) {
			return
		}
	}
}

// iterate runs a loop's body and reports whether the loop goes on.
func (sh *shell) iterate(body []*syntax.Stmt) bool {
	sh.run(body)
	if jump := sh.jump; jump == breakJump || jump == continueJump {
		if sh.loops--; sh.loops <= 0 {
			sh.jump = noJump
			return jump == continueJump
		}
	}
	return !sh.stopped()
}

func (sh *shell) choose(clause *syntax.CaseClause) {
	text := sh.literal(clause.Word)
	for _, item := range clause.Items {
		if slices.ContainsFunc(item.Patterns, func(word *syntax.Word) bool { return sh.matches(word, text) }) && !sh.stopped() {
			if sh.run(item.Stmts); len(item.Stmts) > 0 {
				return
			}
			break
		}
	}
	sh.status = 0
}

func (sh *shell) pipeline(pipe *syntax.BinaryCmd) {
	reader, writer := io.Pipe()
	left := sh.fork(Streams{sh.Stdin, writer, sh.Stderr})
	if left == nil {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer writer.Close()
		left.runForked(pipe.X)
	}()
	if right := sh.fork(Streams{reader, sh.Stdout, sh.Stderr}); right != nil {
		sh.status = right.runForked(pipe.Y)
	}
	reader.Close()
	<-done
}

// job is a command that runs in the background.
type job struct {
	pid    int
	status int
	done   chan struct{}
}

func (sh *shell) background(statement *syntax.Stmt) {
	child := sh.fork(Streams{strings.NewReader(""), sh.Stdout, sh.Stderr})
	if child == nil {
		return
	}
	j := &job{pid: child.process.PID(), done: make(chan struct{})}
	sh.jobs, sh.vars["!"], sh.status = append(sh.jobs, j), strconv.Itoa(j.pid), 0
	foreground := *statement
	foreground.Background = false
	go func() {
		defer close(j.done)
		j.status = child.runForked(&foreground)
	}()
}

func (sh *shell) assign(assignment *syntax.Assign) {
	value := ""
	if assignment.Append {
		value = sh.vars[assignment.Name.Value]
	}
	sh.vars[assignment.Name.Value] = value + sh.literal(assignment.Value)
}

// declare runs export, readonly, local and typeset.
func (sh *shell) declare(clause *syntax.DeclClause) {
	isLocal := clause.Variant.Value == "local" || clause.Variant.Value == "typeset"
	for _, assignment := range clause.Args {
		if assignment.Name == nil {
			continue
		}
		if isLocal && sh.shadowed != nil {
			sh.shadow(sh.shadowed, assignment.Name.Value)
		}
		if !assignment.Naked {
			sh.assign(assignment)
		} else if isLocal {
			delete(sh.vars, assignment.Name.Value)
		}
	}
	sh.status = 0
}

// shadow notes a variable's value for restore.
func (sh *shell) shadow(saved map[string]*string, name string) {
	if _, noted := saved[name]; noted {
		return
	}
	saved[name] = nil
	if value, set := sh.vars[name]; set {
		saved[name] = &value
	}
}

func (sh *shell) restore(saved map[string]*string) {
	for name, value := range saved {
		if delete(sh.vars, name); value != nil {
			sh.vars[name] = *value
		}
	}
}

func (sh *shell) call(call *syntax.CallExpr, last bool) {
	sh.substituted = 0
	args := sh.fields(call.Args)
	saved := map[string]*string{}
	defer sh.restore(saved)
	for _, assignment := range call.Assigns {
		if len(args) > 0 {
			sh.shadow(saved, assignment.Name.Value)
		}
		sh.assign(assignment)
	}
	switch {
	case sh.stopped():
	case len(args) == 0:
		sh.status = sh.substituted
	case sh.functions[args[0]] != nil:
		sh.callFunction(args)
	default:
		sh.status = sh.execute(args, last)
	}
}

func (sh *shell) callFunction(args []string) {
	params, shadowed := sh.params, sh.shadowed
	sh.params, sh.shadowed = args[1:], map[string]*string{}
	sh.statement(sh.functions[args[0]], false)
	sh.restore(sh.shadowed)
	sh.params, sh.shadowed = params, shadowed
	if sh.jump == returnJump {
		sh.jump = noJump
	}
}

// execute runs a builtin or a program.
func (sh *shell) execute(args []string, last bool) int {
	if builtin := sh.builtin(args[0]); builtin != nil {
		return builtin(args[1:])
	}
	command := Command{args, sh.dir, sh.Streams}
	if last {
		return sh.process.Exec(command)
	}
	child, err := sh.process.Fork()
	if err != nil {
		return sh.failf("can't fork: %v", err)
	}
	defer child.Exit()
	return child.Exec(command)
}
