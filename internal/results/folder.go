package results

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/capture/capture/internal/atomicfile"
)

// Folder is a result folder that captures are added to. It is safe for concurrent use, also by
// several processes.
type Folder struct {
	dir string
	// Earlier is the number of captures that the folder held when it was opened.
	Earlier int

	mu      sync.Mutex
	pending []json.RawMessage

	writing sync.Mutex
	// Entries stay raw, so that keys from another version of capture survive a rewrite.
	entries   []json.RawMessage
	written   fs.FileInfo
	restUntil time.Time
}

// A rest after each rewrite keeps a farm's burst of results from spending its time on the manifest.
const restFactor, maxRest = 8, 200 * time.Millisecond

// OpenFolder creates the folder if need be, and checks that it can be added to.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir}
	if err := atomicfile.Check(f.manifestPath()); err != nil {
		return nil, err
	}
	err := f.refresh()
	f.Earlier = len(f.entries)
	return f, err
}

func (f *Folder) manifestPath() string { return filepath.Join(f.dir, ManifestName) }

// Path returns the folder's path.
func (f *Folder) Path() string { return f.dir }

// TracePath returns a path for a new trace. The name is safe on Windows, and its random end keeps it
// apart from earlier results and from those of other hosts.
func (f *Folder) TracePath(device Device, run int) string {
	return filepath.Join(f.dir, fmt.Sprintf("%s-%s-run%02d-%s.pftrace",
		safeName(device.Model), safeName(device.Serial), run, strings.ToLower(rand.Text()[:8])))
}

// safeName keeps no dots, so that no reserved name such as "NUL.x" can arise.
func safeName(text string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, text)
	if name = strings.Trim(name[:min(len(name), 40)], "_-"); name == "" {
		return "unknown"
	}
	return name
}

// Add puts a capture in the manifest, which is on disk when it returns. Captures that arrive
// during one rewrite share the next.
func (f *Folder) Add(capture Capture) error {
	entry, err := json.MarshalIndent(capture.withPaths(filepath.Base), "    ", "  ")
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.pending = append(f.pending, entry)
	f.mu.Unlock()

	f.writing.Lock()
	defer f.writing.Unlock()
	if len(f.queued()) == 0 {
		return nil
	}
	time.Sleep(time.Until(f.restUntil))
	batch, began := f.queued(), time.Now()
	defer func() { f.restUntil = time.Now().Add(min(restFactor*time.Since(began), maxRest)) }()
	if err := f.rewrite(batch, nil); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending = f.pending[len(batch):]
	return nil
}

func (f *Folder) queued() []json.RawMessage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pending
}

// Finish notes how the command ends.
func (f *Folder) Finish(exitCodes []int) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.rewrite(f.pending, exitCodes)
}

func (f *Folder) rewrite(batch []json.RawMessage, exitCodes []int) error {
	defer f.lock()()
	if err := f.refresh(); err != nil {
		return err
	}
	entries := append(f.entries, batch...) //nolint:gocritic // f.entries changes only once they are on disk
	err := atomicfile.Write(f.manifestPath(), func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10) // which keeps its first error for Flush
		fmt.Fprintf(out, "{\n  \"schema_version\": %d,\n  \"captures\": [", SchemaVersion)
		separator := ""
		for _, entry := range entries {
			fmt.Fprintf(out, "%s\n    %s", separator, entry)
			separator = ","
		}
		fmt.Fprint(out, "\n  ]")
		if exitCodes != nil {
			codes, _ := json.Marshal(exitCodes)
			fmt.Fprintf(out, ",\n  \"exit_codes\": %s", codes)
		}
		fmt.Fprint(out, "\n}\n")
		return out.Flush()
	})
	if err != nil {
		return fmt.Errorf("cannot update %s: %w", f.manifestPath(), err)
	}
	f.entries = entries
	f.written, _ = os.Stat(f.manifestPath())
	return nil
}

// lock keeps other processes from the manifest, through a file that goes again with the lock.
func (f *Folder) lock() (unlock func()) {
	path := filepath.Join(f.dir, ".manifest.lock")
	for {
		file, err := lockedfile.Create(path)
		if err != nil { // some network file systems have no locks, and one writer is still safe there
			return func() {}
		}
		held, _ := file.Stat()
		if named, _ := os.Stat(path); held == nil || os.SameFile(held, named) {
			return func() { _, _ = os.Remove(path), file.Close() }
		}
		_ = file.Close() // its last holder removed it while we waited
	}
}

// refresh reads the manifest unless it is the one that this Folder wrote.
func (f *Folder) refresh() error {
	info, err := os.Stat(f.manifestPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case f.written != nil && info.Size() == f.written.Size() && info.ModTime().Equal(f.written.ModTime()):
		return nil
	}
	f.entries, err = readManifest[json.RawMessage](f.manifestPath())
	return err
}
