package main

// Commands find their inputs in folders, through links and in manifests. An output is therefore checked by
// what it would replace, rather than against the files that one command happens to reach.

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/history/macrobench"
	"github.com/capture/capture/internal/record/results"
)

// inputKind is a kind of file that some command reads, in the words of a message.
type inputKind string

const (
	noInput        inputKind = ""
	manifestInput  inputKind = "a manifest"
	listedInput    inputKind = "a trace that a manifest lists"
	traceInput     inputKind = "a trace"
	benchmarkInput inputKind = "Macrobenchmark's results"
	buildInput     inputKind = "an APK, a library or an archive"
	presetInput    inputKind = "a preset"
	// namedAsTrace is an empty or unreadable trace, which a folder still counts as a run, or a pprof file.
	namedAsTrace inputKind = "a file that is named as a trace"
)

// inputAt says what writing to a path would replace. A link and its target both count.
func inputAt(path string) inputKind {
	spellings := slices.Compact([]string{path, atomicfile.Resolve(path)})
	isNamed := func(extensions ...string) bool {
		return slices.ContainsFunc(spellings, func(name string) bool {
			return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
		})
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // it is never replaced, and reading a pipe would hang
		return noInput
	}
	exists := err == nil
	isTrace := exists && ingest.IsTrace(path)
	switch {
	case slices.ContainsFunc(spellings, results.IsListed):
		return listedInput
	case exists && (isNamed(".apk", ".dm") || beginsWith(path, elf.ELFMAG, zipMagic)):
		return buildInput
	case isTrace:
		return traceInput
	case slices.ContainsFunc(spellings, results.IsManifest):
		return manifestInput
	case !exists, isJUnit(path):
		return noInput
	case holdsBenchmarks(path, isNamed(".json")):
		return benchmarkInput
	case slices.ContainsFunc(spellings, results.IsTraceName), isNamed(".hprof"):
		return namedAsTrace
	}
	return noInput
}

const zipMagic = "PK\x03\x04"

func beginsWith(path string, magics ...string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 16))
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// holdsBenchmarks counts a damaged file too, if its name would make compare read it.
func holdsBenchmarks(path string, isJSON bool) bool {
	_, err := macrobench.Read(path)
	return err == nil || isJSON && !errors.Is(err, macrobench.ErrOtherJSON)
}
