// Package symbols names native code, from the unstripped libraries of a build.
package symbols

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

const (
	// headBytes holds a library's notes, which linkers put first.
	headBytes = 64 << 10
	// maxZipped bounds a library that is unpacked into memory.
	maxZipped = 4 << 30
)

// Store is the libraries in some folders and zip files. It is safe for concurrent use.
type Store struct {
	// index reads the files' heads, on first use.
	index func() []candidate
}

// candidate is an ELF file.
type candidate struct {
	// path is a file's, and entry its place in that zip file, or "".
	path, entry string
	buildID     string
}

// Open checks that each path is a folder, a zip file or a library.
func Open(paths []string) (*Store, error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("cannot read the symbols: %w", err)
		} else if !info.IsDir() && len(candidatesIn(path, true)) == 0 {
			return nil, fmt.Errorf("%s has no native library with a build id; give a build's folder, a zip of symbols, or a library", path)
		}
	}
	return &Store{sync.OnceValue(func() (all []candidate) {
		for _, root := range paths {
			if info, err := os.Stat(root); err == nil && !info.IsDir() {
				all = append(all, candidatesIn(root, true)...)
				continue
			}
			_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read has no symbols for us
				if err == nil && !entry.IsDir() && !slices.Contains([]string{".o", ".class", ".dex"}, path.Ext(name)) {
					all = append(all, candidatesIn(filepath.Join(root, filepath.FromSlash(name)), path.Ext(name) == ".zip")...)
				}
				return nil
			})
		}
		return all
	})}, nil
}

func candidatesIn(path string, mayBeZip bool) (found []candidate) {
	note := func(entry string, file io.ReadCloser, err error) {
		if err == nil {
			defer file.Close()
			if id := buildIDOf(file); id != "" {
				found = append(found, candidate{path, entry, id})
			}
		}
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if note("", file, err); len(found) > 0 || !mayBeZip {
		return found
	}
	if archive, err := zip.OpenReader(path); err == nil {
		defer archive.Close()
		for _, entry := range archive.File {
			contents, err := entry.Open()
			note(entry.Name, contents, err)
		}
	}
	return found
}

// buildIDOf finds the note of a little-endian ELF file, or returns "". debug/elf would need its end too.
func buildIDOf(file io.Reader) string {
	head := make([]byte, len(elf.ELFMAG))
	if _, err := io.ReadFull(file, head); err != nil || string(head) != elf.ELFMAG {
		return ""
	}
	head, _ = io.ReadAll(io.LimitReader(file, headBytes))
	at := bytes.Index(head, []byte("\x00\x00\x00\x03\x00\x00\x00GNU\x00")) // the end of the id's length, the type and the owner
	if at < 1 || at+11+int(head[at-1]) > len(head) {
		return ""
	}
	return trimmed(hex.EncodeToString(head[at+11:][:head[at-1]]))
}

// trimmed drops the zeros with which simpleperf pads a short id.
func trimmed(buildID string) string { return strings.TrimRight(buildID, "0") }

// stem is the same for libgame.so, libgame.sym.so and libgame.so.dbg.
func stem(file string) string {
	name, _, _ := strings.Cut(file[strings.LastIndexAny(file, `/\!`)+1:], ".")
	return name
}

// Name implements trace.Symbols. Of the files with the library's build id, it takes the one that says most.
func (s *Store) Name(library trace.Mapping, addresses []uint64) (lines [][]trace.SourceLine, otherBuild string) {
	var best *elf.File
	for _, c := range s.index() {
		if c.buildID != trimmed(library.BuildID) {
			if name := filepath.Join(c.path, c.entry); otherBuild == "" && stem(name) == stem(library.Name) {
				otherBuild = name
			}
			continue
		}
		if file, err := c.open(); err == nil {
			defer file.Close() // a build has few copies of one library
			if best == nil || richness(file) > richness(best) {
				best = file
			}
		}
	}
	if best == nil {
		return nil, otherBuild
	}
	return name(best, correct(best, library, addresses)), ""
}

func (c candidate) open() (*elf.File, error) {
	if c.entry == "" {
		return elf.Open(c.path)
	}
	archive, err := zip.OpenReader(c.path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	i := slices.IndexFunc(archive.File, func(file *zip.File) bool { return file.Name == c.entry })
	if i < 0 || archive.File[i].UncompressedSize64 > min(maxZipped, 1<<20+200*archive.File[i].CompressedSize64) {
		return nil, fs.ErrInvalid
	}
	contents, err := archive.File[i].Open()
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	data, err := io.ReadAll(contents)
	if err != nil {
		return nil, err
	}
	return elf.NewFile(bytes.NewReader(data))
}

func richness(file *elf.File) (rank int) {
	for i, name := range []string{".symtab", ".debug_info"} {
		if file.Section(name) != nil {
			rank += 1 << i
		}
	}
	return rank
}
