package container

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	maxUnseekableArchive = 1 << 30
	maxNamesInMessage    = 20
)

// Role is what a file in an archive is good for.
type Role int

// The roles. A file of a later one is taken before any of an earlier one, other than a supplement.
const (
	Useless Role = iota
	// Supplement has names for a Preferred file, and is read after it.
	Supplement
	Readable
	Preferred
)

// Choice picks a file from an archive.
type Choice struct {
	// RoleOf goes by a file's first bytes.
	RoleOf func(head []byte) Role
	// Name, unless "", is the file's name, or the end of it.
	Name string
}

// SeveralError says that the user must choose among an archive's files.
type SeveralError struct {
	Kind  string
	Names []string
}

func (e *SeveralError) Error() string {
	return fmt.Sprintf("the %s file holds %d traces; name one by adding #NAME to its path:%s", e.Kind, len(e.Names), listed(e.Names))
}

func listed(names []string) (text string) {
	for _, name := range names[:min(len(names), maxNamesInMessage)] {
		text += fmt.Sprintf("\n  %q", name)
	}
	return text
}

type entry struct {
	name string
	open func() (io.ReadCloser, error)
}

func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && HasPrefix(head[magicAt:], "ustar\x00", "ustar  \x00")
}

// seekable gives all of an archive: in place for a file, from memory otherwise.
func (in *Input) seekable(stream io.Reader, depth int) (*io.SectionReader, error) {
	if size := regularSize(stream); size > 0 && depth == 0 {
		return io.NewSectionReader(storage{stream, in.stored}, 0, size), nil
	}
	var whole bytes.Buffer
	for {
		if _, err := io.CopyN(&whole, in.Reader, 1<<20); errors.Is(err, io.EOF) {
			return io.NewSectionReader(bytes.NewReader(whole.Bytes()), 0, int64(whole.Len())), nil
		} else if err != nil {
			return nil, err
		}
		if whole.Len() > maxUnseekableArchive {
			return nil, errors.New("an archive over 1 GiB must be a plain file")
		}
		if err := in.CheckExpansion(int64(whole.Len())); err != nil {
			return nil, err
		}
	}
}

func zipEntries(whole *io.SectionReader) (entries []entry, err error) {
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return nil, fmt.Errorf("it is a damaged or incomplete zip file: %w", err)
	}
	if !startsTheFile(archive, whole) {
		return nil, errors.New("it is several zip files joined into one; analyze each by itself")
	}
	for _, file := range archive.File {
		if file.Flags&1 != 0 {
			return nil, errors.New("the zip file has a password; unpack it first")
		}
		entries = append(entries, entry{file.Name, file.Open})
	}
	return entries, nil
}

// startsTheFile reports whether an archive lists the file's first entry. A zip is read from its end, so of
// several that were joined, only the last is seen.
func startsTheFile(archive *zip.Reader, whole io.ReaderAt) bool {
	const lengthsAt, headerBytes = 26, 30
	header := make([]byte, headerBytes)
	if _, err := whole.ReadAt(header, 0); err != nil || len(archive.File) == 0 {
		return true
	}
	lengths := Cursor{Data: header[lengthsAt:]}
	name, extra := lengths.Uint(2), lengths.Uint(2)
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool {
		offset, err := file.DataOffset()
		return err != nil || offset == int64(headerBytes+name+extra)
	})
}

// tarEntries lists what comes before any cut.
func tarEntries(whole *io.SectionReader) (entries []entry, _ error) {
	for archive := tar.NewReader(whole); ; {
		header, err := archive.Next()
		if err != nil {
			return entries, Refusal(err)
		}
		if start, _ := whole.Seek(0, io.SeekCurrent); header.Typeflag == tar.TypeReg {
			entries = append(entries, entry{header.Name, func() (io.ReadCloser, error) {
				return io.NopCloser(io.NewSectionReader(whole, start, header.Size)), nil
			}})
		}
	}
}

func (in *Input) enterArchive(head []byte, stream io.Reader, depth int) error {
	kind, list := "zip", zipEntries
	if isTar(head) {
		kind, list = "tar", tarEntries
	}
	whole, err := in.seekable(stream, depth)
	if err != nil {
		return fmt.Errorf("it is a damaged or incomplete %s file: %w", kind, err)
	}
	entries, err := list(whole)
	if err != nil {
		return err
	}
	chosen, err := in.choose(kind, entries)
	if err != nil {
		return err
	}
	for i, file := range chosen {
		contents, err := file.open()
		if err != nil {
			return err
		}
		if in.closers = append(in.closers, func() { contents.Close() }); i == 0 {
			in.Reader = contents
		} else {
			in.supplements = append(in.supplements, in.Checked(contents))
		}
	}
	return nil
}

// choose returns the file to read, and then its supplements.
func (in *Input) choose(kind string, entries []entry) ([]entry, error) {
	var byRole [Preferred + 1][]entry
	var names []string
	isBugReport := slices.ContainsFunc(entries, func(file entry) bool { return path.Base(file.name) == "main_entry.txt" })
	for _, file := range entries {
		isFromMacOS := strings.HasPrefix(path.Base(file.name), "._") // it adds one beside each file that it packs
		isFromDumpsys := path.Ext(file.name) == ".proto"             // some of these start as a trace does
		if isFromMacOS || isFromDumpsys && in.choice.Name == "" {
			continue
		}
		role, name := in.choice.RoleOf(headOf(file)), in.choice.Name
		if role >= Readable {
			names = append(names, file.name)
		}
		if role == Supplement || name == "" || file.name == name || strings.HasSuffix(file.name, "/"+name) {
			byRole[role] = append(byRole[role], file)
		}
	}
	switch {
	case len(byRole[Preferred]) == 1:
		return slices.Concat(byRole[Preferred], byRole[Supplement]), nil
	case len(byRole[Preferred]) == 0 && len(byRole[Readable]) == 1:
		return byRole[Readable], nil
	case len(names) == 0 && isBugReport:
		return nil, errors.New("this bug report holds no trace; it takes one only from a running session whose " +
			"config has a bugreport_score, so record one with capture")
	case len(names) == 0:
		return nil, fmt.Errorf("the %s file holds no Perfetto trace, nor anything else that capture reads", kind)
	case len(byRole[Preferred])+len(byRole[Readable]) == 0:
		return nil, fmt.Errorf("the %s file holds no trace named %q, only:%s", kind, in.choice.Name, listed(names))
	}
	return nil, &SeveralError{kind, names}
}

// headOf returns the start of an archive's file, compressed or not, or nil.
func headOf(file entry) []byte {
	contents, err := file.open()
	if err != nil {
		return nil
	}
	defer contents.Close()
	buffered := bufio.NewReader(contents)
	in := &Input{Reader: buffered}
	defer in.Close()
	if magic, _ := buffered.Peek(sniffBytes); isArchive(magic) || isContainer(magic) && in.unwrap(magic, nil, 1) != nil {
		return nil
	}
	head, _ := io.ReadAll(io.LimitReader(in, sniffBytes))
	return head
}
