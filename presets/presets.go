// Package presets builds trace configs from named parts, such as cpu, frames or native-heap.
//
// Each preset is a text proto. The built-in ones are in this package's builtin folder, and users
// add their own as files in a folder.
package presets

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/utf8text"
)

//go:embed builtin support
var files embed.FS

// Preset describes one preset.
type Preset struct {
	Name string `json:"name"`
	// Description is the comment that the file starts with.
	Description string   `json:"description"`
	DataSources []string `json:"data_sources"`
	NeedsApp    bool     `json:"needs_app"`
	// Default is true for those that are used when none is named.
	Default bool `json:"default"`
	// File is where a user's preset is. A built-in one has none.
	File string `json:"file,omitempty"`
}

func builtinNames() []string {
	return []string{"cpu", "gpu", "memory", "apps", "frames", "startup", "binder", "io", "power", "battery",
		"compose", "gc", "logcat", "callstacks", "native-heap", "java-alloc", "heap-dump"}
}

func defaultNames() []string { return []string{"cpu", "apps", "frames"} }

// DefaultUserDir returns the folder where the capture command looks for a user's presets, or ""
// if the user has no config folder.
func DefaultUserDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "capture", "presets")
}

// List returns the built-in presets, then those in userDir, which may be "" or missing. A user's
// preset replaces a built-in one of its name. If some cannot be read, List returns the others
// together with the error.
func List(userDir string) ([]Preset, error) {
	entries, err := catalog(userDir)
	problems := []error{err}
	var list []Preset
	for _, entry := range entries {
		preset, _, err := entry.load()
		if err == nil {
			list = append(list, preset)
		}
		problems = append(problems, err)
	}
	return list, errors.Join(problems...)
}

// entry is a preset that has not been read yet.
type entry struct {
	name  string
	paths []string // the user's files of this name
}

func catalog(userDir string) ([]entry, error) {
	var entries []entry
	for _, name := range builtinNames() {
		entries = append(entries, entry{name: name})
	}
	if userDir == "" {
		return entries, nil
	}
	found, err := os.ReadDir(userDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, fmt.Errorf("cannot list your presets: %w", err)
	}
	for _, file := range found {
		name, ok := presetName(file.Name())
		if !ok || file.IsDir() {
			continue
		}
		at := slices.IndexFunc(entries, func(e entry) bool { return e.name == name })
		if at < 0 {
			at, entries = len(entries), append(entries, entry{name: name})
		}
		entries[at].paths = append(entries[at].paths, filepath.Join(userDir, file.Name()))
	}
	return entries, nil
}

// presetName returns a file's name without its extensions, if it is a config's. Notepad adds
// ".txt" to a name that already has one.
func presetName(file string) (string, bool) {
	extensions := []string{".pbtx", ".pbtxt", ".textproto", ".txtpb", ".cfg", ".txt"}
	name := strings.ToLower(file)
	stem := name
	for slices.Contains(extensions, filepath.Ext(stem)) {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	}
	return stem, stem != name && !strings.HasPrefix(name, ".")
}

func (e entry) load() (Preset, *config.Config, error) {
	preset := Preset{Name: e.name, Default: slices.Contains(defaultNames(), e.name)}
	var file io.ReadCloser
	var err error
	switch len(e.paths) {
	case 0:
		file, err = files.Open("builtin/" + e.name + ".pbtx")
	case 1:
		preset.File = e.paths[0]
		file, err = os.Open(preset.File)
	default:
		err = fmt.Errorf("%s have the same name; keep one", strings.Join(e.paths, " and "))
	}
	if err != nil {
		return preset, nil, fmt.Errorf("preset %s: %w", e.name, err)
	}
	defer file.Close()
	var text bytes.Buffer
	part, err := config.Read(preset.File, io.TeeReader(file, &text))
	if err != nil {
		return preset, nil, fmt.Errorf("preset %s: %w", e.name, err)
	}
	preset.Description = firstComment(text.Bytes())
	preset.DataSources, preset.NeedsApp = part.DataSources(), part.NeedsApp()
	if len(preset.DataSources) == 0 {
		return preset, nil, fmt.Errorf("preset %s: %s has no data sources", e.name, preset.File)
	}
	return preset, part, nil
}

func firstComment(data []byte) string {
	comment, ok := strings.CutPrefix(strings.TrimSpace(string(utf8text.Decode(data))), "#")
	if !ok {
		return ""
	}
	if end := strings.IndexAny(comment, "\r\n"); end >= 0 {
		comment = comment[:end]
	}
	return safetext.Line(strings.TrimSpace(comment))
}
