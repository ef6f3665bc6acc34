// Package outputs keeps the files that a command writes from destroying others.
//
// Commands find their inputs in folders, through links and in manifests. An output is therefore checked by
// what it would replace, rather than against the files that one command happens to reach.
package outputs

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/presets"
)

// File is a path that the user named, with a flag or as an argument.
type File struct {
	Flag, Path string
	IsOutput   bool
}

// Guard knows the files of one command.
type Guard struct {
	Files []File
	// PresetDir has the user's presets, if the command reads any.
	PresetDir string
	// HoldsBenchmarks recognises Macrobenchmark's results, which are read in a layer above this one.
	HoldsBenchmarks func(path string, isNamedJSON bool) bool
}

// Check refuses, before any work, an output that cannot be written or would destroy something.
func (g Guard) Check(replaceable ...Kind) error {
	for _, file := range g.Files {
		if !file.IsOutput {
			continue
		}
		if err := g.protect(file, replaceable...); err != nil {
			return err
		}
		if err := atomicfile.Check(file.Path); err != nil {
			return exit.Usagef("--%s: %w", file.Flag, err)
		}
	}
	return nil
}

// ReserveTrace checks a capture's own file. Until release, no other capture may choose it.
func (g Guard) ReserveTrace(path string) (release func(), err error) {
	if err := g.protect(File{Flag: "output", Path: path}, traceInput, NamedAsTrace); err != nil {
		return nil, err
	}
	release, err = atomicfile.Reserve(path)
	return release, exit.With(exit.Usage, err)
}

// protect refuses an output that is also named for another use, or that holds an input which is not replaceable.
func (g Guard) protect(output File, replaceable ...Kind) error {
	victim := g.otherUse(output)
	if kind := g.inputAt(output.Path); victim == "" && !slices.Contains(replaceable, kind) {
		victim = string(kind)
	}
	if victim != "" {
		return exit.Usagef("--%s %s would overwrite %s; name another file", output.Flag, output.Path, victim)
	}
	return nil
}

// otherUse returns the path by which another flag or an argument reaches an output's file, if one does.
func (g Guard) otherUse(output File) string {
	for _, file := range g.Files {
		paths := []string{file.Path, filepath.Join(file.Path, results.ManifestName)}
		switch {
		case file.Flag == output.Flag, file.Path == "":
			continue
		case file.Flag == "":
			archive, _ := ingest.SplitPath(file.Path)
			paths = []string{archive}
		case file.Path == "-":
			paths = []string{"/dev/stdin"}
		}
		for _, path := range paths {
			if atomicfile.SameTarget(output.Path, path) {
				return path
			}
		}
	}
	return ""
}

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
