// Package r8 restores the names that R8 or ProGuard shortened, from the build's mapping file.
//
// Every method works on a nil *Mapping, and then changes nothing. A name that the file does not
// list is returned as it came. A Mapping is safe to share between goroutines.
package r8

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/capture/capture/internal/base/text/utf8text"
)

// MaxFileBytes is the size of the largest mapping file that Load accepts.
const MaxFileBytes = 1 << 30

const whereToFind = "pass the mapping.txt of the build that was traced, from app/build/outputs/mapping/VARIANT/"

// Mapping is a parsed mapping file.
type Mapping struct {
	classes    map[string]*class // by obfuscated name
	byOriginal map[string]*class
}

// class is one block of the file. A large app has millions of member lines and a trace names few
// of them, so they are parsed on first use.
type class struct {
	original string
	body     string

	parse   sync.Once
	members members
}

// Load reads the mapping file at path. Every error is a fault of that file.
func Load(path string) (*Mapping, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, whereToFind)
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; %s", path, whereToFind)
	case info.Size() > MaxFileBytes:
		return nil, tooLarge(path)
	}
	return read(path, f, int(info.Size()))
}

// Read parses a mapping file. Errors call it name.
func Read(name string, r io.Reader) (*Mapping, error) {
	return read(name, r, 0)
}

func read(name string, r io.Reader, sizeHint int) (*Mapping, error) {
	var text strings.Builder
	text.Grow(sizeHint)
	if _, err := io.Copy(&text, io.LimitReader(utf8text.NewReader(r), MaxFileBytes+1)); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if text.Len() > MaxFileBytes {
		return nil, tooLarge(name)
	}
	m, err := index(text.String())
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole R8 or ProGuard mapping file: %w; %s", name, err, whereToFind)
	}
	return m, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is over the limit of 1 GiB for a mapping file; %s", name, whereToFind)
}

// index finds the classes in text, and checks the shape of every line.
func index(text string) (*Mapping, error) {
	m := &Mapping{classes: map[string]*class{}, byOriginal: map[string]*class{}}
	var current *class
	var number, offset, bodyStart int
	for raw := range strings.Lines(text) {
		number++
		offset += len(raw)
		line := strings.TrimSpace(raw)
		if strings.Contains(line, "\r") {
			return nil, badLine(number, line)
		}
		if line != "" && line[0] != '#' {
			original, obfuscated, ok := cutArrow(line)
			obfuscated, isClass := strings.CutSuffix(obfuscated, ":")
			switch {
			case ok && isClass && !strings.Contains(obfuscated, " "):
				current, bodyStart = &class{original: original}, offset
				m.classes[obfuscated], m.byOriginal[original] = current, current
			case !ok || isClass || current == nil:
				return nil, badLine(number, line)
			}
		}
		if current != nil {
			current.body = text[bodyStart:offset]
		}
	}
	if len(m.classes) == 0 {
		return nil, errors.New("it lists no class")
	}
	return m, nil
}

func cutArrow(line string) (original, obfuscated string, ok bool) {
	original, obfuscated, _ = strings.Cut(line, "->")
	original, obfuscated = strings.TrimSpace(original), strings.TrimSpace(obfuscated)
	return original, obfuscated, original != "" && obfuscated != ""
}

func badLine(number int, line string) error {
	switch {
	case strings.HasPrefix(line, "PK\x03\x04"), strings.HasPrefix(line, "\x1f\x8b"):
		return errors.New("it is compressed, so unpack it first")
	case strings.Contains(line, "\x00"):
		return errors.New("it is binary, or UTF-16 without a byte order mark")
	case strings.Contains(line, "\r"):
		return errors.New("its lines end in CR alone")
	}
	return fmt.Errorf("line %d is %.60q, not \"original -> obfuscated\"", number, line)
}
