package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxManifestBytes = 256 << 20

// ErrNoManifest means that a folder holds no manifest at any depth.
var ErrNoManifest = errors.New("no " + ManifestName)

// Load reads the captures of a result folder, and of every result folder below it, as one.
// A trace that is there twice, because a folder was gathered twice, counts once.
func Load(dir string) ([]Capture, error) {
	var captures []Capture
	found, seen := false, map[string]bool{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ManifestName || entry.IsDir() {
			return err
		}
		found = true
		path := filepath.Join(dir, filepath.FromSlash(name))
		manifest, err := readManifest[Capture](path)
		for _, capture := range manifest {
			if capture.Trace != nil {
				if seen[capture.ID+capture.Trace.SHA256] {
					continue
				}
				seen[capture.ID+capture.Trace.SHA256] = true
			}
			captures = append(captures, capture.withPaths(func(trace string) string {
				return filepath.Join(filepath.Dir(path), filepath.Base(filepath.FromSlash(trace)))
			}))
		}
		return err
	})
	if err == nil && !found {
		err = fmt.Errorf("%w in or below %s", ErrNoManifest, dir)
	}
	return captures, err
}

func readManifest[Entry Capture | json.RawMessage](path string) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxManifestBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a manifest", path, maxManifestBytes>>20)
	}
	data, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var manifest struct {
		SchemaVersion int     `json:"schema_version"`
		Captures      []Entry `json:"captures"`
	}
	err = json.Unmarshal(data, &manifest)
	switch {
	case manifest.SchemaVersion > SchemaVersion:
		return nil, fmt.Errorf("%s has schema_version %d; update capture to read it", path, manifest.SchemaVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or move it away", path, err)
	case manifest.SchemaVersion < 1:
		return nil, fmt.Errorf("%s was not written by capture; move it away, or use another folder", path)
	}
	return manifest.Captures, nil
}

// withPaths returns a copy in which each trace's path is changed.
func (c Capture) withPaths(change func(string) string) Capture {
	if c.Trace != nil {
		trace := *c.Trace
		trace.Path = change(trace.Path)
		c.Trace = &trace
	}
	c.Snapshots = append([]Trace(nil), c.Snapshots...)
	for i := range c.Snapshots {
		c.Snapshots[i].Path = change(c.Snapshots[i].Path)
	}
	return c
}
