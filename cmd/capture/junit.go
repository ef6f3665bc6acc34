package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/render/junit"
)

// claimJUnit puts an error in the file of --junit before anything can fail, so that CI never reads an
// earlier command's pass. If the command does not write the file itself, settle gives the reason.
func claimJUnit(app *cli.App, args []string) (settle func(error)) {
	command, args := findCommand(app, args)
	path := junitPath(command, args)
	if path == "" || inputAt(path) != noInput { // an empty file may be a trace or a manifest
		return func(error) {}
	}
	var placeholder bytes.Buffer
	_ = writeJUnitError(&placeholder, command.Name, errors.New("the command has not finished, or was killed"))
	replace := func(write func(io.Writer) error) {
		if atomicfile.Write(path, write) != nil {
			_ = os.Remove(path) // on a full disk, no file is better than a stale one
		}
	}
	replace(func(w io.Writer) error { _, err := w.Write(placeholder.Bytes()); return err })
	return func(outcome error) {
		if now, err := os.ReadFile(path); errors.Is(err, fs.ErrNotExist) || bytes.Equal(now, placeholder.Bytes()) {
			replace(func(w io.Writer) error { return writeJUnitError(w, command.Name, outcome) })
		}
	}
}

// junitPath finds --junit in arguments that may not parse. It returns "" for a file that could be
// anything but a JUnit report, which the command then refuses.
func junitPath(command *cli.Command, args []string) string {
	if _, err := findFlag(command, "junit"); err != nil || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return ""
	}
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	var path string
	var others []string
	args = slices.Concat(inheritedFlags(command, commandLine{}), args)
	for i := 0; i < len(args); i++ {
		switch name, value, hasValue := strings.Cut(strings.TrimSuffix(args[i], "\r"), "="); {
		case name != "--junit" && name != "-junit":
			others = append(others, name, value)
		case hasValue:
			path = value
		case i+1 < len(args):
			i++
			path = strings.TrimSuffix(args[i], "\r")
		}
	}
	info, err := os.Stat(path)
	if path == "" || err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isJUnit(path)) ||
		slices.ContainsFunc(others, func(other string) bool { return other != "" && atomicfile.SameTarget(path, other) }) {
		return ""
	}
	return path
}

func isJUnit(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 200))
	return bytes.Contains(head, []byte("<testsuite"))
}

// writeJUnitError writes one case for the whole command, which passes only if outcome is nil.
func writeJUnitError(w io.Writer, command string, outcome error) error {
	c := junit.Case{Name: command}
	if outcome != nil {
		c.Outcome, c.Details = junit.Errored, outcome.Error()
		c.Message, _, _ = strings.Cut(c.Details, "\n")
	}
	return junit.Write(w, "capture", []junit.Suite{{Name: "capture", Cases: []junit.Case{c}}})
}
