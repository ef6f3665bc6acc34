package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/format/ingest"
)

// traceExtensions are those that capture, Perfetto's own tools, Macrobenchmark and atrace's users give traces.
const traceExtensions = ".pftrace .perfetto-trace .perfetto .pb .trace .ctrace .systrace"

// TraceFiles lists the Files that are named as traces are, whether compressed or not, or else the JSONTraces.
func TraceFiles(dir string) ([]string, error) {
	paths, err := Files(dir, IsTraceName)
	if err == nil && len(paths) == 0 {
		return JSONTraces(dir)
	}
	return paths, err
}

// JSONTraces lists the Files in Chrome's format. Beside other traces they would be converted copies.
func JSONTraces(dir string) ([]string, error) {
	paths, err := Files(dir, func(name string) bool {
		return slices.Contains([]string{".json", ".cpuprofile"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
	})
	return tally.Only(paths, ingest.IsTrace), err
}

// Files lists, by name, some of the files in and below a folder. It follows links, as a folder gathered
// from several hosts may have, and passes over hidden files and folders.
func Files(dir string, isWanted func(name string) bool) (paths []string, err error) {
	var visit func(folder string, above []fs.FileInfo) error
	visit = func(folder string, above []fs.FileInfo) error {
		self, _ := os.Stat(folder) // ReadDir reports the fault
		if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(self, other) }) {
			return nil
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", dir, err)
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."):
			case isFolder(path, entry):
				err = cmp.Or(err, visit(path, append(above, self)))
			case isWanted(entry.Name()):
				paths = append(paths, path)
			}
		}
		return err
	}
	err = visit(dir, nil)
	return paths, err
}

func isFolder(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	target, err := os.Stat(path)
	return err == nil && target.IsDir()
}

// IsTraceName reports whether a file is named as traces are.
func IsTraceName(name string) bool {
	name = strings.ToLower(name)
	for _, compression := range []string{".gz", ".zst", ".zip"} {
		name = strings.TrimSuffix(name, compression)
	}
	return slices.Contains(strings.Fields(traceExtensions), filepath.Ext(name)) ||
		filepath.Ext(name) == ".data" && strings.Contains(filepath.Base(name), "perf")
}

// NoTraces is the error for a folder in which TraceFiles finds nothing.
func NoTraces(dir string) error {
	return fmt.Errorf("%s holds no traces; their names must end in one of %s", dir, traceExtensions)
}

// ShortDigest stands for a text that is too long, or too private, to keep.
func ShortDigest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

// Digest returns a file's size and SHA-256.
func Digest(path string) (size int64, sum string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	return size, hex.EncodeToString(hash.Sum(nil)), err
}

// ExpandFolders replaces each folder among paths with its traces, and reports whether there was one.
func ExpandFolders(paths []string) (traces []string, hasFolder bool, err error) {
	for _, path := range paths {
		file, _ := ingest.SplitPath(path)
		info, err := os.Stat(file)
		if err != nil {
			return nil, false, fmt.Errorf("cannot read the trace %s: %w", path, errors.Unwrap(err))
		}
		if !info.IsDir() {
			traces = append(traces, path)
			continue
		}
		files, err := TraceFiles(path)
		if err != nil || len(files) == 0 {
			return nil, false, cmp.Or(err, NoTraces(path))
		}
		traces = append(traces, files...)
		hasFolder = true
	}
	return traces, hasFolder, nil
}

// OnlyDumps lists the dumps in a folder that has no trace and no manifest, such as a copy of /data/anr.
func OnlyDumps(dir string) (dumps []string) {
	files, _ := Files(dir, func(string) bool { return true }) // whoever reads the folder reports the fault
	for _, file := range files {
		if isReadable, isDump := ingest.Classify(file); isDump {
			dumps = append(dumps, file)
		} else if isReadable || IsTraceName(file) || IsManifest(file) {
			return nil
		}
	}
	return dumps
}
