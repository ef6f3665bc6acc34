package shell

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// redirect applies redirections to the shell's streams, and reports whether all worked.
// A simulated file needs no closing.
func (sh *shell) redirect(redirects []*syntax.Redirect) bool {
	for _, redirect := range redirects {
		if err := sh.redirectOne(redirect); err != nil {
			sh.failf("%v", err)
			return false
		}
	}
	return true
}

func (sh *shell) redirectOne(redirect *syntax.Redirect) error {
	output := &sh.Stdout
	if redirect.N != nil && redirect.N.Value == "2" {
		output = &sh.Stderr
	} else if redirect.N != nil && redirect.N.Value != "0" && redirect.N.Value != "1" {
		return errors.New("the simulator's shell has only the descriptors 0 to 2")
	}
	if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
		text, err := expand.Document(sh.expansion(), redirect.Hdoc)
		sh.Stdin = strings.NewReader(text)
		return err
	}
	target := sh.literal(redirect.Word)
	flag := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	switch redirect.Op {
	case syntax.WordHdoc:
		sh.Stdin = strings.NewReader(target + "\n")
		return nil
	case syntax.DplIn, syntax.DplOut:
		switch {
		case redirect.Op == syntax.DplIn:
			sh.Stdin = strings.NewReader("")
		case target == "1":
			*output = sh.Stdout
		case target == "2":
			*output = sh.Stderr
		default:
			return fmt.Errorf("%s: bad file descriptor", target)
		}
		return nil
	case syntax.RdrIn:
		file, err := sh.process.Open(sh.resolve(target), os.O_RDONLY)
		if err != nil {
			return fmt.Errorf("can't open %s: %w", target, err)
		}
		sh.Stdin = file
		return nil
	case syntax.AppOut, syntax.AppAll:
		flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	case syntax.RdrOut:
		if sh.isSet('C') {
			flag |= os.O_EXCL
		}
	}
	file, err := sh.process.Open(sh.resolve(target), flag)
	if err != nil {
		return fmt.Errorf("can't create %s: %w", target, err)
	}
	if *output = file; redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll {
		sh.Stderr = file
	}
	return nil
}
