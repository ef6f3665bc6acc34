package results

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// traceExtensions are those that capture, Perfetto's own tools and Macrobenchmark give traces.
const traceExtensions = ".pftrace .perfetto-trace .perfetto .pb .trace"

// TraceFiles lists, by name, the files in and below a folder that are named as traces are, whether
// compressed or not. It passes over hidden files and folders.
func TraceFiles(dir string) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", dir, err)
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && IsTraceName(name):
			paths = append(paths, filepath.Join(dir, filepath.FromSlash(name)))
		}
		return nil
	})
	return paths, err
}

// IsTraceName reports whether a file is named as traces are.
func IsTraceName(name string) bool {
	name = strings.ToLower(name)
	for _, compression := range []string{".gz", ".zst", ".zip"} {
		name = strings.TrimSuffix(name, compression)
	}
	return slices.Contains(strings.Fields(traceExtensions), filepath.Ext(name))
}

// NoTraces is the error for a folder in which TraceFiles finds nothing.
func NoTraces(dir string) error {
	return fmt.Errorf("%s holds no traces; their names must end in one of %s", dir, traceExtensions)
}
