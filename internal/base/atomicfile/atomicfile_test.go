package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	write := func(text string, result error) error {
		return Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		})
	}
	if err := write("old", nil); err != nil {
		t.Fatal(err)
	}
	if err := write("new", io.ErrShortWrite); !errors.Is(err, io.ErrShortWrite) {
		t.Fatalf("got %v, want the writer's error", err)
	}
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if string(got) != "old" || len(entries) != 1 {
		t.Errorf("the folder has %d files and the file holds %q", len(entries), got)
	}
}

func TestCreateRefusesAFolder(t *testing.T) {
	if _, err := Create(t.TempDir()); err == nil {
		t.Error("a folder was accepted as a file")
	}
}

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		path := filepath.Join(t.TempDir(), "out")
		if err := errors.Join(os.WriteFile(path, nil, mode), os.Chmod(path, mode), Write(path, func(io.Writer) error { return nil })); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != mode {
			t.Errorf("%v became %v", mode, info.Mode())
		}
	}
}

func TestAPathIsReservedOnce(t *testing.T) {
	dir := t.TempDir()
	release, err := Reserve(filepath.Join(dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Reserve(dir + "/./a"); err == nil {
		t.Error("it was reserved twice")
	}
	release()
	for _, name := range []string{"a", "b"} {
		if release, err = Reserve(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		defer release()
	}
}
