package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
)

// exitCode is the program's exit status. Lab scripts depend on these numbers.
type exitCode int

const (
	exitOK            exitCode = 0
	exitFault         exitCode = 1
	exitUsage         exitCode = 2
	exitBadTrace      exitCode = 3
	exitCheckFailed   exitCode = 4
	exitPartial       exitCode = 5
	exitCommandFailed exitCode = 6
	exitAbandoned     exitCode = 130
)

// exitError is an error with the exit code that it stands for. Any other error is a fault.
// A command returns several with errors.Join.
type exitError struct {
	code exitCode
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// withExit gives err an exit code. A nil error stays nil.
func withExit(code exitCode, err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code, err}
}

// usagef reports bad flags, or a bad config or input file.
func usagef(format string, args ...any) error {
	return withExit(exitUsage, fmt.Errorf(format, args...))
}

// exitCodes lists every code that applies to err, the winning one first.
func exitCodes(err error) []exitCode {
	codes := []exitCode{}
	for _, number := range results.ExitPrecedence() {
		code := exitCode(number)
		if slices.ContainsFunc(splitErrors(err), func(err error) bool { return codeOf(err) == code }) {
			codes = append(codes, code)
		}
	}
	return codes
}

// exitCodeOf returns the status that the program ends with after err.
func exitCodeOf(err error) exitCode {
	if err == nil {
		return exitOK
	}
	return exitCodes(err)[0]
}

// exitNumbers is exitCodes for a JSON document.
func exitNumbers(err error) []int {
	numbers := []int{}
	for _, code := range exitCodes(err) {
		numbers = append(numbers, int(code))
	}
	return numbers
}

// exitCodeOfProblem returns 0 for a fault, whose code depends on how the other captures went.
func exitCodeOfProblem(id results.ErrorID) exitCode {
	switch id {
	case farm.Abandoned:
		return exitAbandoned
	case farm.BadConfig, farm.SeveralCaptures, farm.AnotherJob:
		return exitUsage
	case results.CommandFailed:
		return exitCommandFailed
	case results.BadTrace, farm.IncompleteTrace, results.WrongLaunch:
		return exitBadTrace
	case farm.OverBudget:
		return exitCheckFailed
	}
	return 0
}

func codeOf(err error) exitCode {
	if coded, ok := errors.AsType[*exitError](err); ok {
		return coded.code
	}
	return exitFault
}

// splitErrors undoes errors.Join.
func splitErrors(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() { // fmt.Errorf with two %w is one error
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, splitErrors(part)...)
	}
	return all
}
