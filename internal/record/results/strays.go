package results

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	json "github.com/go-json-experiment/json/v1"
)

// traceName matches what Folder.TracePath gives: the device's part, and the run.
var traceName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+)-run(\d{2,5})-[a-z2-7]{8}\.pftrace$`)
})

// draftPath names the file that holds a trace's entry from before it is pulled until the manifest has it.
func draftPath(trace string) string {
	return filepath.Join(filepath.Dir(trace), "."+filepath.Base(trace)+".entry")
}

// strays lists the traces that were saved in a folder and never reached its manifest, other than
// those that a live job is about to add.
func (m *Manifest) strays(dir string) (strays []Capture) {
	files, _ := os.ReadDir(dir) // a folder that cannot be listed shows none
	listed := map[string]bool{}
	for _, c := range m.Captures {
		if c.Trace != nil {
			listed[filepath.Base(filepath.FromSlash(c.Trace.Path))] = true
		}
	}
	for _, file := range files {
		if listed[file.Name()] || !file.Type().IsRegular() || !traceName().MatchString(file.Name()) {
			continue
		}
		var c Capture
		draft, err := os.ReadFile(draftPath(filepath.Join(dir, file.Name())))
		if err != nil || json.Unmarshal(draft, &c) != nil {
			c = m.guessEntry(file.Name())
		}
		if !slices.ContainsFunc(m.Jobs, func(job Job) bool { return job.ID == c.Job && job.isAlive(dir) }) {
			c.Trace, c.Stray = &Trace{Path: file.Name()}, true
			strays = append(strays, c)
		}
	}
	return strays
}

// guessEntry describes a trace without a draft by its name, and by the last entry of its device.
func (m *Manifest) guessEntry(name string) Capture {
	parts := traceName().FindStringSubmatch(name)
	const warning = "the trace was found in the folder without an entry, so how its run ended is not known"
	c := Capture{Warnings: []string{warning}}
	c.Run, _ = strconv.Atoi(parts[2])
	for _, other := range m.Captures {
		if other.Device.fileName() == parts[1] {
			c.Job, c.Device, c.Apps = other.Job, other.Device, other.Apps
			c.Build, c.Labels, c.Window = other.Build, other.Labels, other.Window
			if requested := cmp.Or(other.Launch, &Launch{}).Requested; requested != "" {
				c.Launch = &Launch{Requested: requested}
			}
		}
	}
	return c
}

// unlisted returns the entries that the manifest lacks: its strays, and the runs that unfinished jobs have not made.
func (m *Manifest) unlisted(dir string) []Capture {
	found := m.strays(dir)
	for _, job := range m.Jobs {
		if job.ExitCodes != nil {
			continue
		}
		why := jobKilled
		if job.isAlive(dir) {
			why = "its job is still running"
		}
		found = append(found, job.missingRuns(slices.Concat(m.Captures, found), why)...)
	}
	return found
}

const jobKilled = "its job was killed, or could not write to the folder"
