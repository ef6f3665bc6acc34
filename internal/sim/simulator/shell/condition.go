package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

func (sh *shell) bracket(args []string) int {
	if len(args) == 0 || args[len(args)-1] != "]" {
		return 1 + sh.failf("[: missing ]")
	}
	return sh.test(args[:len(args)-1])
}

func (sh *shell) test(args []string) int {
	holds, err := sh.condition(args)
	if err != nil {
		return 1 + sh.failf("[: %v", err)
	}
	return statusOf(holds)
}

// condition evaluates test's arguments, which POSIX tells apart by their number.
func (sh *shell) condition(args []string) (bool, error) {
	switch {
	case len(args) <= 1:
		return len(args) == 1 && args[0] != "", nil
	case len(args) == 3 && isComparison(args[1]):
		return compare(args[0], args[1], args[2])
	}
	for _, operator := range []string{"-o", "-a"} {
		if i := slices.Index(args, operator); i > 0 && len(args) > 2 {
			left, leftErr := sh.condition(args[:i])
			right, rightErr := sh.condition(args[i+1:])
			return left && right || operator == "-o" && (left || right), errors.Join(leftErr, rightErr)
		}
	}
	switch {
	case args[0] == "!":
		holds, err := sh.condition(args[1:])
		return !holds, err
	case len(args) == 2:
		return sh.unary(args[0], args[1])
	}
	return false, fmt.Errorf("%s: unexpected operator/operand", args[1])
}

func isComparison(operator string) bool {
	return slices.Contains([]string{"=", "==", "!=", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, operator)
}

func compare(left, operator, right string) (bool, error) {
	if operator[0] != '-' {
		return (left == right) == (operator != "!="), nil
	}
	var numbers [2]int32 // mksh's have 32 bits
	for i, text := range []string{left, right} {
		n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(text), "0"), 10, 64)
		if err != nil {
			return false, fmt.Errorf("%s: bad number", text)
		}
		numbers[i] = int32(n)
	}
	a, b := numbers[0], numbers[1]
	return map[string]bool{"-eq": a == b, "-ne": a != b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b}[operator], nil
}

func (sh *shell) unary(operator, operand string) (bool, error) {
	if operator == "-n" || operator == "-z" {
		return (operand == "") == (operator == "-z"), nil
	}
	path := sh.resolve(operand)
	info, err := sh.process.Stat(path)
	exists := err == nil
	switch operator {
	case "-e", "-r":
		return exists, nil
	case "-d":
		return exists && info.IsDir(), nil
	case "-f":
		return exists && info.Mode().IsRegular(), nil
	case "-s":
		return exists && info.Size() > 0, nil
	case "-x":
		return exists && info.Mode()&0o100 != 0, nil
	case "-w":
		_, err := sh.process.Open(path, os.O_WRONLY)
		return err == nil || errors.Is(err, ErrIsDirectory), nil
	case "-L", "-h", "-p", "-S", "-t":
		return false, nil
	}
	return false, fmt.Errorf("%s: unexpected operator/operand", operator)
}

// Errno is an error in the words of Android's C library.
type Errno string

func (e Errno) Error() string { return string(e) }

// ErrIsDirectory is what Process.Open returns for a folder that the process may use.
const ErrIsDirectory Errno = "Is a directory"
