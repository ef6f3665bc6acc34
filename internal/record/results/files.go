package results

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// traceExtensions are those that capture, Perfetto's own tools, Macrobenchmark and atrace's users give traces.
const traceExtensions = ".pftrace .perfetto-trace .perfetto .pb .trace .ctrace .systrace"

// TraceFiles lists the Files that are named as traces are, whether compressed or not.
func TraceFiles(dir string) ([]string, error) { return Files(dir, IsTraceName) }

// Files lists, by name, some of the files in and below a folder. It passes over hidden files and folders.
func Files(dir string, isWanted func(name string) bool) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", dir, err)
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && isWanted(name):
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
