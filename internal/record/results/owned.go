package results

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// IsManifest reports whether a path has a manifest's name, or holds one under another name.
func IsManifest(path string) bool {
	if strings.EqualFold(filepath.Base(path), ManifestName) { // many file systems ignore case
		return true
	}
	var m rawManifest
	return readManifest(path, &m, &m.SchemaVersion) == nil && m.Captures != nil
}

// IsListed reports whether the manifest beside a path lists it as a trace, or will take it in. The trace
// need not exist: another in its place would pass for that run.
func IsListed(path string) bool {
	dir, name := filepath.Split(path)
	var m Manifest
	if err := readManifest(dir+ManifestName, &m, &m.SchemaVersion); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if traceName().MatchString(name) { // which holds for a damaged manifest too
		return true
	}
	isIt := func(t Trace) bool { return strings.EqualFold(filepath.Base(filepath.FromSlash(t.Path)), name) }
	return slices.ContainsFunc(m.Captures, func(c Capture) bool {
		return c.Trace != nil && isIt(*c.Trace) || slices.ContainsFunc(c.Snapshots, isIt)
	})
}
