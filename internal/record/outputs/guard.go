// Package outputs keeps the files that a command writes from destroying others.
//
// Commands find their inputs in folders, through links and in manifests. An output is therefore checked by
// what it would replace, rather than against the files that one command happens to reach.
package outputs

import (
	"path/filepath"
	"slices"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/results"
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
