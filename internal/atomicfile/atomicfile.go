// Package atomicfile writes a file so that readers see its old or its new content, never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a temporary file that takes its destination's place on Commit.
type File struct {
	*os.File
	path string
}

// Create starts a file that will become path. It fails at once where path cannot be written.
func Create(path string) (*File, error) {
	return open(path, rand.Text()[:10], os.O_EXCL)
}

// Resume is Create, but keeps what a killed process wrote under the same tag.
func Resume(path, tag string) (*File, error) {
	return open(path, tag, 0)
}

// Check reports whether path can be written.
func Check(path string) error {
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

func open(path, tag string, flags int) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// A rename would replace a device such as /dev/null, rather than write to it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	temporary := filepath.Join(filepath.Dir(path), ".capture-"+tag+".partial")
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|flags, 0o666)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	return &File{f, path}, err
}

// Commit flushes the file to disk and moves it into place.
func (f *File) Commit() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), f.path)
}

// Discard removes the temporary file. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Write replaces path with what write produces, or leaves it as it was.
func Write(path string, write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}
