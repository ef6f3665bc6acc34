// Package atomicfile writes a file so that readers see its old or its new content, never a part.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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

// Resolve follows links, so that a file is replaced rather than the link to it.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func open(path, tag string) (*File, error) {
	path = Resolve(path)
	// A rename would replace a device such as /dev/null, rather than write to it.
	old, _ := os.Stat(path)
	if old != nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	temporary := filepath.Join(filepath.Dir(path), prefix+tag+rand.Text()[:10]+".partial")
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	if err == nil && old != nil {
		_ = f.Chmod(mode) // past the umask; some file systems have no modes
	}
	return &File{File: f, path: path}, err
}

// Commit moves the file into place, and returns once that is on disk. A file that it replaces keeps its mode.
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
	return syncFolder(filepath.Dir(f.path))
}

// syncFolder makes a rename last through a power cut. Windows and some file systems cannot, and a
// folder that may not be read cannot be opened; only a failure of the storage is an error.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	if err := folder.Sync(); errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC) {
		return err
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

// WriteWhole is Write for content that is slow to make. It is made in memory first, so that a program
// that is interrupted meanwhile leaves no temporary file.
func WriteWhole(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return Write(path, func(w io.Writer) error {
		_, err := content.WriteTo(w)
		return err
	})
}
