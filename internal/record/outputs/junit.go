package outputs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/render/junit"
)

// ClaimJUnit puts an error in a JUnit file before it calls run, so that CI never reads an earlier command's
// pass. If run does not write the file itself, the file gets run's outcome.
func (g Guard) ClaimJUnit(file File, command string, run func() error) error {
	info, err := os.Stat(file.Path)
	isAnotherFile := err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isJUnit(file.Path))
	if isAnotherFile || g.protect(file) != nil {
		return run()
	}
	replace := func(outcome error) []byte {
		if atomicfile.Write(file.Path, func(w io.Writer) error { return WriteJUnit(w, command, outcome) }) != nil {
			_ = os.Remove(file.Path) // on a full disk, no file is better than a stale one
		}
		written, _ := os.ReadFile(file.Path)
		return written
	}
	placeholder := replace(errors.New("the command has not finished, or was killed"))
	outcome := run()
	if now, err := os.ReadFile(file.Path); errors.Is(err, fs.ErrNotExist) || bytes.Equal(now, placeholder) {
		replace(outcome)
	}
	return outcome
}

// WriteJUnit writes one case for a whole command, which passes only if outcome is nil.
func WriteJUnit(w io.Writer, command string, outcome error) error {
	c := junit.Case{Name: command}
	if outcome != nil {
		c.Outcome, c.Details = junit.Errored, outcome.Error()
		c.Message, _, _ = strings.Cut(c.Details, "\n")
	}
	return junit.Write(w, "capture", []junit.Suite{{Name: "capture", Cases: []junit.Case{c}}})
}
