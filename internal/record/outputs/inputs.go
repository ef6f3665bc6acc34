package outputs

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/presets"
)

// Kind is a kind of file that some command reads, in the words of a message.
type Kind string

const (
	noInput        Kind = ""
	manifestInput  Kind = "a manifest"
	listedInput    Kind = "a trace that a manifest lists"
	traceInput     Kind = "a trace"
	benchmarkInput Kind = "Macrobenchmark's results"
	buildInput     Kind = "an APK, a library or an archive"
	presetInput    Kind = "a preset"
	// NamedAsTrace is an empty or unreadable trace, which a folder still counts as a run, or a pprof file.
	NamedAsTrace Kind = "a file that is named as a trace"
)

// inputAt says what writing to a path would replace. A link and its target both count.
func (g Guard) inputAt(path string) Kind {
	spellings := slices.Compact([]string{path, atomicfile.Resolve(path)})
	isNamed := func(extensions ...string) bool {
		return slices.ContainsFunc(spellings, func(name string) bool {
			return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
		})
	}
	info, err := os.Stat(path)
	exists := err == nil
	if exists && !info.Mode().IsRegular() { // it is never replaced, and reading a pipe would hang
		return noInput
	}
	head := headOf(path)
	isELFOrZip := strings.HasPrefix(head, elf.ELFMAG) || strings.HasPrefix(head, "PK\x03\x04")
	switch {
	case g.isPreset(path):
		return presetInput
	case slices.ContainsFunc(spellings, results.IsListed):
		return listedInput
	case isELFOrZip, exists && isNamed(".apk", ".dm"):
		return buildInput
	case exists && ingest.IsTrace(path):
		return traceInput
	case slices.ContainsFunc(spellings, results.IsManifest):
		return manifestInput
	case !exists, isJUnit(path):
		return noInput
	case g.HoldsBenchmarks(path, isNamed(".json")):
		return benchmarkInput
	case slices.ContainsFunc(spellings, results.IsTraceName), isNamed(".hprof"):
		return NamedAsTrace
	}
	return noInput
}

func (g Guard) isPreset(path string) bool {
	if !IsFolder(g.PresetDir) {
		return false
	}
	list, _ := presets.List(g.PresetDir) // a job that needs a damaged one fails before it writes
	return slices.ContainsFunc(list, func(p presets.Preset) bool {
		return p.File != "" && atomicfile.SameTarget(path, p.File)
	})
}

func isJUnit(path string) bool { return strings.Contains(headOf(path), "<testsuite") }

// headOf returns the start of a file, or nothing if it cannot be read.
func headOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 200))
	return string(head)
}

// IsFolder reports whether there is one at a path.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
