// Package install puts a build of an app on a device and compiles it, as Macrobenchmark does, and
// confirms both.
package install

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxBuildBytes bounds a build, which is held in memory.
const maxBuildBytes = 2 << 30

// Build is the files that are installed together: a base APK, its splits and any dex metadata.
type Build struct {
	// Name may be empty if a job has only one.
	Name  string
	files []file
}

type file struct {
	name string
	data []byte
	// md5 is what every Android release can compute.
	md5 string
}

// Add reads a file, or the APKs and dex metadata in a folder. They are read now, so that a build
// that is replaced during a job cannot get mixed into it.
func (b *Build) Add(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return b.addFile(path)
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".apk", ".dm"}, strings.ToLower(filepath.Ext(entry.Name())))
	})
	if len(entries) == 0 {
		return fmt.Errorf("%s holds no .apk file", path)
	}
	for _, entry := range entries {
		if err := b.addFile(filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (b *Build) addFile(path string) error {
	size := int64(0)
	for _, f := range b.files {
		size += int64(len(f.data))
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return err
	case slices.Contains([]string{".aab", ".apks", ".xapk"}, strings.ToLower(filepath.Ext(path))):
		return fmt.Errorf("%s is a bundle; take the device's APKs out of it with `bundletool extract-apks`, and name their folder", path)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%s is empty, or not a file", path)
	case size+info.Size() > maxBuildBytes:
		return fmt.Errorf("with %s the build is over the limit of %d GiB", path, maxBuildBytes>>30)
	}
	data, err := os.ReadFile(path)
	b.files = append(b.files, file{filepath.Base(path), data, fmt.Sprintf("%x", md5.Sum(data))})
	return err
}

// Digests gives the SHA-256 of each file, in order of those.
func (b *Build) Digests() (digests []string) {
	for _, f := range b.files {
		digests = append(digests, fmt.Sprintf("%x", sha256.Sum256(f.data)))
	}
	slices.Sort(digests)
	return digests
}

// HasFiles reports whether there is anything to install. Otherwise the build is the one on the device.
func (b *Build) HasFiles() bool { return len(b.files) > 0 }

func (f file) isMetadata() bool { return strings.EqualFold(filepath.Ext(f.name), ".dm") }

// sessionName keeps dex metadata paired with its APK, which the installer does by their names.
func (f file) sessionName() string {
	stem := fmt.Sprintf("%.4x", md5.Sum([]byte(strings.TrimSuffix(f.name, filepath.Ext(f.name)))))
	if f.isMetadata() {
		return stem + ".dm"
	}
	return stem + ".apk"
}
