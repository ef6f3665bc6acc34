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
	"strings"
)

// File is a temporary file that takes its destination's place on Commit.
type File struct {
	*os.File
	path string
	// superseded are the partial files that Commit makes needless.
	superseded []string
}

const prefix = ".capture-"

// Create starts a file that will become path. It fails at once where path cannot be written.
func Create(path string) (*File, error) { return open(path, "") }

// Resume is Create, but the file starts as a copy of what a killed process wrote under the same tag.
// It is a copy because that process may be alive after all.
func Resume(path, tag string) (*File, error) {
	f, err := open(path, tag+"~")
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(f.Name())
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has nothing to resume
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); strings.HasPrefix(entry.Name(), prefix+tag+"~") && name != f.Name() {
			f.superseded = append(f.superseded, name)
		}
	}
	if len(f.superseded) == 0 {
		return f, nil
	}
	if earlier, err := os.Open(f.superseded[0]); err == nil {
		defer earlier.Close()
		_, _ = io.Copy(f, earlier) // any part of it is a start
	}
	return f, nil
}

// Check reports whether path can be written.
func Check(path string) error {
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

// SameTarget reports whether writing to one path could replace the other, which need not exist yet.
func SameTarget(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	// Many file systems ignore case.
	return same(a, b) || same(filepath.Dir(a), filepath.Dir(b)) && strings.EqualFold(filepath.Base(a), filepath.Base(b))
}

func open(path, tag string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// A rename would replace a device such as /dev/null, rather than write to it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	temporary := filepath.Join(filepath.Dir(path), prefix+tag+rand.Text()[:10]+".partial")
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	return &File{File: f, path: path}, err
}

// Commit flushes the file to disk and moves it into place.
func (f *File) Commit() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.path); err != nil {
		return err
	}
	for _, name := range f.superseded {
		_ = os.Remove(name)
	}
	return nil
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
