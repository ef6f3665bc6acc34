package simulator

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/sim/simulator/shell"
)

const (
	tracesFolder  = "/data/misc/perfetto-traces"
	configsFolder = "/data/misc/perfetto-configs"
	tmpFolder     = "/data/local/tmp"
	nullDevice    = "/dev/null"
)

const (
	errNoFile       shell.Errno = "No such file or directory"
	errExists       shell.Errno = "File exists"
	errDenied       shell.Errno = "Permission denied"
	errNotEmpty     shell.Errno = "Directory not empty"
	errNotFolder    shell.Errno = "Not a directory"
	errNoSpace      shell.Errno = "No space left on device"
	errNoProcess    shell.Errno = "No such process"
	errNotPermitted shell.Errno = "Operation not permitted"
	errTryAgain     shell.Errno = "Try again"
)

// domain is a process's SELinux domain.
type domain int

const (
	systemDomain domain = iota
	rootDomain
	shellDomain
	adbdDomain
	perfettoDomain
)

type access int

const (
	reading access = iota
	writing
	deleting
)

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// allows applies Android's SELinux policy to files.
func (ph *phone) allows(d domain, a access, name string) bool {
	inTraces, inConfigs := within(name, tracesFolder), within(name, configsFolder)
	switch {
	case ph.root.Load() || d == rootDomain || name == nullDevice:
		return true
	case d == perfettoDomain:
		return inTraces || inConfigs && a == reading
	case inTraces && a == reading:
		return ph.SDK >= 29 || d == shellDomain
	case inTraces:
		// Android 10 gave the shell unlink only in an update, which many phones never got.
		return a == deleting && (ph.SDK >= 30 || ph.SDK == 29 && !ph.UserBuild) && name != tracesFolder
	}
	return a == reading || slices.ContainsFunc([]string{tmpFolder, configsFolder, "/sdcard"}, func(dir string) bool {
		return within(name, dir) && (name != dir || a == writing)
	})
}

// file is a file or a folder. Its data is only appended to or replaced, so readers may keep a slice of it.
type file struct {
	data      []byte
	mode      fs.FileMode
	modified  time.Time
	generated bool // by the kernel, which gives its size as 0
}

func systemFiles(sdk int) map[string]*file {
	folders := []string{tmpFolder, "/sdcard", "/dev", "/system/bin", "/proc/sys/kernel/random", "/sys/kernel/tracing"}
	if sdk >= 28 {
		folders = append(folders, tracesFolder)
	}
	if sdk >= 31 {
		folders = append(folders, configsFolder)
	}
	files := map[string]*file{nullDevice: {mode: fs.ModeDevice | 0o666}}
	for _, dir := range folders {
		for ; files[dir] == nil; dir = path.Dir(dir) {
			files[dir] = &file{mode: fs.ModeDir | 0o771, modified: time.Now()}
		}
	}
	return files
}

// find returns a file or nil. The caller holds mu.
func (ph *phone) find(name string) *file {
	if f := ph.files[name]; f != nil {
		return f
	}
	if dir, base := path.Split(name); dir == "/system/bin/" && ph.programs[base] != nil {
		return &file{mode: 0o755}
	}
	return ph.kernelFile(name)
}

// freeBytes returns the room on the disk. The caller holds mu.
func (ph *phone) freeBytes() int64 {
	free := ph.capacity
	for _, f := range ph.files {
		free -= int64(len(f.data))
	}
	return max(free, 0)
}

// create adds a file or folder. The caller holds mu.
func (ph *phone) create(d domain, name string, mode fs.FileMode) (*file, error) {
	switch parent := ph.files[path.Dir(name)]; {
	case ph.find(name) != nil:
		return nil, errExists
	case parent == nil:
		return nil, errNoFile
	case !parent.mode.IsDir():
		return nil, errNotFolder
	case !ph.allows(d, writing, name):
		return nil, errDenied
	}
	ph.files[name] = &file{mode: mode, modified: time.Now()}
	return ph.files[name], nil
}

// openFile is an open file. It goes on working after the file is deleted.
type openFile struct {
	phone  *phone
	file   *file
	path   string
	offset int
}

func (ph *phone) open(d domain, name string, flag int) (*openFile, error) {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	f, a := ph.find(name), reading
	if flag&os.O_WRONLY != 0 {
		a = writing
	}
	var err error
	switch {
	case f == nil && flag&os.O_CREATE != 0 && d == perfettoDomain:
		f, err = ph.create(d, name, 0o600)
	case f == nil && flag&os.O_CREATE != 0:
		f, err = ph.create(d, name, 0o666)
	case f == nil:
		err = errNoFile
	case flag&os.O_EXCL != 0 && f.mode.IsRegular():
		err = errExists
	case !ph.allows(d, a, name):
		err = errDenied
	case f.mode.IsDir():
		err = shell.ErrIsDirectory
	case flag&os.O_TRUNC != 0:
		f.data, f.modified = nil, time.Now()
	}
	if err != nil {
		return nil, err
	}
	return &openFile{phone: ph, file: f, path: name}, nil
}

func (f *openFile) Read(p []byte) (int, error) {
	f.phone.mu.Lock()
	defer f.phone.mu.Unlock()
	if f.offset >= len(f.file.data) {
		return 0, io.EOF
	}
	n := copy(p, f.file.data[f.offset:])
	f.offset += n
	return n, nil
}

// Write appends as much as the disk has room for.
func (f *openFile) Write(p []byte) (int, error) {
	f.phone.mu.Lock()
	defer f.phone.mu.Unlock()
	if !f.file.mode.IsRegular() {
		return len(p), nil
	}
	n := len(p)
	if f.path != "" {
		n = int(min(int64(n), f.phone.freeBytes()))
	}
	f.file.data, f.file.modified = append(f.file.data, p[:n]...), time.Now()
	if n < len(p) {
		return n, errNoSpace
	}
	return n, nil
}

func (f *openFile) Close() error { return nil }

// readFile returns a file's content, which the caller must not change.
func (ph *phone) readFile(d domain, name string) ([]byte, error) {
	f, err := ph.open(d, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	ph.mu.Lock()
	defer ph.mu.Unlock()
	return slices.Clip(f.file.data), nil
}

type fileInfo struct {
	file
	name string
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
func (i fileInfo) Size() int64 {
	if i.generated {
		return 0
	}
	return int64(len(i.data))
}

func (ph *phone) stat(name string) (fs.FileInfo, error) {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	f := ph.find(name)
	if f == nil {
		return nil, errNoFile
	}
	return fileInfo{*f, path.Base(name)}, nil
}

// readDir returns the sorted names in a folder.
func (ph *phone) readDir(dir string) []string {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	names := ph.kernelFolder(dir)
	for name := range ph.files {
		if name != "/" && path.Dir(name) == dir {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names
}

func (ph *phone) makeFolder(d domain, name string) error {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	_, err := ph.create(d, name, fs.ModeDir|0o777)
	return err
}

func (ph *phone) makeFolders(d domain, name string) error {
	if info, err := ph.stat(name); err == nil && info.IsDir() {
		return nil
	}
	if !path.IsAbs(name) {
		return errNoFile
	}
	if err := ph.makeFolders(d, path.Dir(name)); err != nil {
		return err
	}
	err := ph.makeFolder(d, name)
	if info, statErr := ph.stat(name); statErr == nil && info.IsDir() { // another process may have been first
		return nil
	}
	return err
}

// remove deletes a file or an empty folder, or with all a folder and what is in it.
func (ph *phone) remove(d domain, name string, all bool) error {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	if ph.files[name] == nil {
		return errNoFile
	}
	if !ph.allows(d, deleting, name) || name == nullDevice && !ph.root.Load() || name == "/" {
		return errDenied
	}
	for other := range ph.files {
		if other != name && within(other, name) {
			if !all {
				return errNotEmpty
			}
			delete(ph.files, other)
		}
	}
	delete(ph.files, name)
	return nil
}

func (ph *phone) rename(d domain, from, to string) error {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	switch {
	case ph.files[from] == nil || ph.files[path.Dir(to)] == nil:
		return errNoFile
	case !ph.allows(d, deleting, from) || !ph.allows(d, writing, to):
		return errDenied
	case within(to, from) || ph.files[to] != nil && ph.files[to].mode.IsDir():
		return errExists
	}
	moved := map[string]*file{}
	for name, f := range ph.files {
		if within(name, from) {
			moved[to+name[len(from):]] = f
			delete(ph.files, name)
		}
	}
	for name, f := range moved {
		ph.files[name] = f
	}
	return nil
}

func (ph *phone) chmod(d domain, name string, mode fs.FileMode) error {
	ph.mu.Lock()
	defer ph.mu.Unlock()
	f := ph.files[name]
	if f == nil {
		return errNoFile
	}
	if !ph.allows(d, writing, name) {
		return errDenied
	}
	f.mode = f.mode.Type() | mode.Perm()
	return nil
}
