package results

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/gofrs/flock"
	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/exit"
)

// Folder is a result folder that one job adds to. It is safe for concurrent use, and other processes
// may add to the same folder.
type Folder struct {
	store store
	// Job is this command's. It does not change after Begin.
	Job Job
	// Earlier is what the folder held when it was opened or, after Begin, when the job began.
	Earlier Manifest
	alive   *flock.Flock
}

// OpenFolder creates the folder if need be, and checks that it can be added to.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	f := &Folder{store: store{dir: dir}, Job: Job{ID: strings.ToLower(rand.Text()[:6]), Host: host}}
	if err := cmp.Or(atomicfile.Check(f.store.path()), f.store.refresh()); err != nil {
		return nil, err
	}
	f.remember(&f.store.manifest)
	return f, nil
}

// remember sets Earlier.
func (f *Folder) remember(m *rawManifest) {
	f.Earlier = *m.decoded()
	for i, c := range f.Earlier.Captures {
		f.Earlier.Captures[i] = f.Earlier.place(c, f.Path())
	}
}

// Path returns the folder's path.
func (f *Folder) Path() string { return f.store.dir }

// Strays lists the traces that the folder holds and its manifest lacks.
func (f *Folder) Strays() []Capture {
	strays := f.Earlier.strays(f.Path())
	for i, c := range strays {
		strays[i] = f.Earlier.place(c, f.Path())
	}
	return strays
}

// IsInUse reports whether another job, which the folder lists, is running.
func (f *Folder) IsInUse(job Job) bool { return job.isAlive(f.Path()) }

// Begin notes the job, and settles those that were killed. takenIn are the Strays, with their entries complete.
func (f *Folder) Begin(takenIn []Capture) error {
	f.Job.StartedAt, f.alive = time.Now(), flock.New(f.Job.lockPath(f.Path()), flock.SetPermissions(0o666))
	_, _ = f.alive.TryLock() // without locks, others take the job for alive
	err := f.store.apply(func(m *rawManifest) {
		known := m.decoded()
		for _, stray := range known.strays(f.Path()) { // another command may have taken some in meanwhile
			isIt := func(c Capture) bool { return filepath.Base(c.Trace.Path) == stray.Trace.Path }
			if i := slices.IndexFunc(takenIn, isIt); i >= 0 {
				m.add(takenIn[i])
				known.Captures = append(known.Captures, takenIn[i])
			}
		}
		for i := range m.Jobs {
			if job := &m.Jobs[i]; job.ExitCodes == nil && !job.isAlive(f.Path()) {
				m.add(job.missingRuns(known.Captures, jobKilled)...)
				job.Killed, job.ExitCodes = true, []int{exit.Partial}
				_ = os.Remove(job.lockPath(f.Path()))
			}
		}
		f.remember(m)
		own := f.Job
		if own.Plan != nil {
			own.Plan = new(*own.Plan)
		}
		m.Jobs = append(m.Jobs, own)
	})
	if err != nil {
		f.release()
		return err
	}
	for _, c := range takenIn {
		f.Withdraw(c.Trace.Path)
	}
	return nil
}

// Enrol adds a device to the job's plan.
func (f *Folder) Enrol(device Device) error {
	return f.store.apply(func(m *rawManifest) {
		if plan := m.job(f.Job.ID).Plan; plan != nil {
			plan.Devices = append(plan.Devices, device)
		}
	})
}

// TracePath returns a path for a new trace. The name is safe on Windows, and its random end keeps it
// apart from earlier results and from those of other hosts.
func (f *Folder) TracePath(device Device, run int) string {
	name := fmt.Sprintf("%s-run%02d-%s.pftrace", device.fileName(), run, strings.ToLower(rand.Text()[:8]))
	return filepath.Join(f.Path(), name)
}

// safeName keeps no dots, so that no reserved name such as "NUL.x" can arise.
func safeName(text string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, text)
	if name = strings.Trim(name[:min(len(name), 40)], "_-"); name == "" {
		return "unknown"
	}
	return name
}

// Expect keeps a capture's entry beside the path of its trace, in case the job ends between saving and Add.
func (f *Folder) Expect(path string, capture Capture) error {
	draft, err := json.Marshal(capture)
	return cmp.Or(err, os.WriteFile(draftPath(path), draft, 0o666))
}

// Withdraw undoes Expect.
func (f *Folder) Withdraw(path string) { _ = os.Remove(draftPath(path)) }

// Add puts captures in the manifest, which is on disk when it returns.
func (f *Folder) Add(captures ...Capture) error {
	var added rawManifest
	added.add(captures...)
	err := f.store.apply(func(m *rawManifest) { m.Captures = append(m.Captures, added.Captures...) })
	for _, c := range captures {
		if err == nil && c.Trace != nil {
			f.Withdraw(c.Trace.Path)
		}
	}
	return err
}

// TakeOver has this job stand for earlier ones, as far as it had their devices. It drops their entries
// for runs that never began.
func (f *Folder) TakeOver(ids []string) error {
	return f.store.apply(func(m *rawManifest) {
		own := m.job(f.Job.ID).devices()
		isAbsent := func(device Device) bool {
			return !slices.ContainsFunc(own, func(other Device) bool { return other.Serial == device.Serial })
		}
		for _, id := range ids {
			job := m.job(id)
			if !slices.ContainsFunc(job.devices(), isAbsent) {
				job.ResumedBy = f.Job.ID
			}
		}
		m.Captures = slices.DeleteFunc(m.Captures, func(entry json.RawMessage) bool {
			var c Capture
			isNotMade := json.Unmarshal(entry, &c) == nil && c.Has(NotMade)
			return isNotMade && slices.Contains(ids, c.Job) && !isAbsent(c.Device)
		})
	})
}

// Finish notes how the job ends.
func (f *Folder) Finish(exitCodes []int) error {
	defer f.release()
	return f.store.apply(func(m *rawManifest) { m.job(f.Job.ID).ExitCodes = exitCodes })
}

func (f *Folder) release() {
	if f.alive != nil {
		_, _ = f.alive.Close(), os.Remove(f.alive.Path())
	}
}
