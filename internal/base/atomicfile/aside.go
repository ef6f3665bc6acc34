package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CommitKeeping is Commit, but the file that it would replace gets a free name beside it, such as
// trace.earlier.pb. It returns that name, or "" if the file is still in its place.
func (f *File) CommitKeeping() (aside string, err error) {
	if aside, err = takeAsideName(f.path); err != nil {
		return "", err
	}
	if err := os.Rename(f.path, aside); err != nil {
		return "", errors.Join(err, os.Remove(aside))
	}
	if err = f.Commit(); err != nil && os.Rename(aside, f.path) == nil {
		return "", err
	}
	return aside, err
}

// takeAsideName creates an empty file, since a rename would replace one that appeared after a mere look.
func takeAsideName(path string) (string, error) {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension) + ".earlier"
	for name, number := stem+extension, 2; ; number++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		name = fmt.Sprintf("%s.%d%s", stem, number, extension)
	}
}
