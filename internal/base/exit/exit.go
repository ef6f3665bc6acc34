// Package exit gives errors the status that the program ends with.
package exit

import (
	"errors"
	"fmt"
	"slices"
)

// The exit codes. Lab scripts depend on these numbers, and the manual's list is made from their comments.
const (
	OK            = 0   // done; Ctrl-C is a normal way to stop, unless it cuts a measurement short
	Fault         = 1   // a fault of the device, adb or the host: no trace was saved
	Usage         = 2   // bad flags, config or input, or an output that cannot be written
	BadTrace      = 3   // the trace is bad, lacks the launch asked for or has nothing to work on; with `--strict`, it is incomplete
	CheckFailed   = 4   // a budget or a gate failed, or could not be judged
	Partial       = 5   // some devices, runs or extra files failed or were cancelled; the other traces are saved
	CommandFailed = 6   // the wrapped command failed; the trace is saved
	Abandoned     = 130 // abandoned by a second Ctrl-C; the trace is still on the device
)

// Ranked returns each failure's code once, the winning one first.
func Ranked(codes []int) []int {
	precedence := []int{Abandoned, Usage, Fault, Partial, CommandFailed, BadTrace, CheckFailed}
	return slices.DeleteFunc(precedence, func(code int) bool { return !slices.Contains(codes, code) })
}

// codedError is an error with its exit code. Any other error is a fault, and errors.Join holds several.
type codedError struct {
	error
	code int
}

func (e codedError) Unwrap() error { return e.error }

// With gives err an exit code. A nil error stays nil.
func With(code int, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// Usagef reports bad flags, or a bad config or input file.
func Usagef(format string, args ...any) error { return With(Usage, fmt.Errorf(format, args...)) }

// UsageIf makes an error of one type the user's mistake, and leaves any other as it is.
func UsageIf[Mistake error](err error) error {
	if _, isMistake := errors.AsType[Mistake](err); isMistake {
		return With(Usage, err)
	}
	return err
}

// Codes lists every code that applies to err, the winning one first.
func Codes(err error) []int {
	var codes []int
	for _, part := range Split(err) {
		coded := codedError{code: Fault}
		errors.As(part, &coded)
		codes = append(codes, coded.code)
	}
	return Ranked(codes)
}

// Status returns the code that the program ends with after err.
func Status(err error) int {
	if err == nil {
		return OK
	}
	return Codes(err)[0]
}

// Split undoes errors.Join.
func Split(err error) (parts []error) {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() { // fmt.Errorf with two %w is one error
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		parts = append(parts, Split(part)...)
	}
	return parts
}
