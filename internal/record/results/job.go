package results

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/record/device/launch"
)

// Job is one command that wrote to a folder.
type Job struct {
	ID        string    `json:"id,omitempty"`
	Host      string    `json:"host,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// Plan is nil for a command that only collects.
	Plan *Plan `json:"plan,omitempty"`
	// Killed says that it never noted its end, and that a later command found it gone.
	Killed bool `json:"killed,omitempty"`
	// ResumedBy is the job that took its runs over, and whose exit codes count in its place.
	ResumedBy string `json:"resumed_by,omitempty"`
	// ExitCodes are absent while it runs.
	ExitCodes []int `json:"exit_codes,omitzero"`
}

// Plan is what a job set out to record in one folder.
type Plan struct {
	// Runs are for each device.
	Runs    int         `json:"runs"`
	Devices []Device    `json:"devices,omitempty"`
	Build   string      `json:"build,omitempty"`
	Labels  Labels      `json:"labels,omitempty"`
	Launch  launch.Type `json:"launch,omitempty"`
	Compile string      `json:"compile,omitempty"`
	Scroll  int         `json:"scroll,omitempty"`
	// APKs has the SHA-256 of each file that was installed.
	APKs []string `json:"apks,omitempty"`

	Apps []string `json:"apps,omitempty"`
	// Config has the flags that said what to record, and so does not change with capture's own presets.
	Config   string `json:"config,omitempty"`
	Activity string `json:"activity,omitempty"`
	// Command and Before name a program and digest its arguments, which may hold secrets.
	Command string `json:"command,omitempty"`
	Before  string `json:"before,omitempty"`

	// unknown lists what the manifest does not tell of the plan, and so differs from nothing.
	unknown []Facet
}

func (p *Plan) bothTell(other *Plan, f Facet) bool {
	return !slices.Contains(p.unknown, f) && !slices.Contains(other.unknown, f)
}

// HasScenarioOf reports whether another plan has the same labels and launch.
func (p *Plan) HasScenarioOf(other *Plan) bool {
	isSameLaunch := p.Launch == other.Launch || !p.bothTell(other, LaunchFacet)
	return isSameLaunch && maps.Equal(p.Labels, other.Labels)
}

// Difference names a flag in which another plan of the same labels and launch is another job, or is "".
func (p *Plan) Difference(other *Plan) string {
	switch {
	case !slices.Equal(p.APKs, other.APKs):
		return "other APK files"
	case p.Compile != other.Compile:
		return "another --compile"
	case p.Scroll != other.Scroll:
		return "another --scroll"
	case !p.bothTell(other, ConfigFacet), !p.bothTell(other, CommandFacet):
		return ""
	case !slices.Equal(p.Apps, other.Apps):
		return "another --app: " + cmp.Or(AppOf(other.Apps), "none")
	case p.Config != other.Config:
		return "another config: " + other.Config
	case p.Activity != other.Activity:
		return "another --activity"
	case p.Command != other.Command:
		return "another command after --"
	case p.Before != other.Before:
		return "another --before"
	}
	return ""
}

// ScenarioLabel is the label with which users name what a run did.
const ScenarioLabel = "scenario"

// Labels are the user's own facts about a run, such as its commit.
type Labels map[string]string

// String lists them in order, as KEY=VALUE.
func (l Labels) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return strings.Join(pairs, ", ")
}

// SessionID names a run's capture on its device, so that one which a killed job left can be traced to it.
func (j *Job) SessionID(run int) string { return j.ID + "-" + strconv.Itoa(run) }

// PlanOf finds the plan of the job that began a capture, which a later job may have collected.
func (m *Manifest) PlanOf(c *Capture) *Plan {
	began, _, _ := strings.Cut(c.ID, "-")
	for _, id := range []string{began, c.Job} {
		for _, job := range m.Jobs {
			if job.ID == id && job.Plan != nil {
				return job.Plan
			}
		}
	}
	return nil
}

// Entry starts the entry of one of the job's runs.
func (j *Job) Entry(device Device, run int) Capture {
	c := Capture{Job: j.ID, Run: run, Host: j.Host, Device: device, ExitCodes: []int{}}
	if j.Plan != nil {
		c.Build, c.Labels = j.Plan.Build, j.Plan.Labels
	}
	return c
}

// NeverMade is the entry of a planned run that did not begin.
func (j *Job) NeverMade(device Device, run int, why string) Capture {
	c := j.Entry(device, run)
	c.Errors = []Error{{ID: NotMade, Message: "the run was not made: " + why, Retryable: true}}
	c.ExitCodes = []int{exit.Partial}
	if j.Plan.Launch != "" {
		c.Launch = &Launch{Requested: j.Plan.Launch}
	}
	return c
}

func (j *Job) devices() []Device { return cmp.Or(j.Plan, &Plan{}).Devices }

// missingRuns lists the runs of the job's plan that have no entry.
func (j *Job) missingRuns(captures []Capture, why string) (missing []Capture) {
	type slot struct {
		server, serial string
		run            int
	}
	taken := map[slot]bool{}
	for _, c := range captures {
		if c.Job == j.ID {
			taken[slot{c.Device.Server, c.Device.Serial, c.Run}] = true
		}
	}
	for _, device := range j.devices() {
		for run := 1; run <= min(j.Plan.Runs, MaxRuns); run++ {
			if !taken[slot{device.Server, device.Serial, run}] {
				missing = append(missing, j.NeverMade(device, run, why))
			}
		}
	}
	return missing
}

// lockPath names the file that a job keeps locked for as long as it lives.
func (j *Job) lockPath(dir string) string { return filepath.Join(dir, ".job-"+safeName(j.ID)+".lock") }

// isAlive takes a job for alive where the file system has no locks to tell by.
func (j *Job) isAlive(dir string) bool {
	if j.ExitCodes != nil {
		return false
	}
	lock := flock.New(j.lockPath(dir), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isFree, err := lock.TryRLock()
	return !isFree && !errors.Is(err, fs.ErrNotExist)
}

// exitCodesOf joins the jobs' codes. It is nil while one of them runs.
func exitCodesOf(jobs []Job) []int {
	var all []int
	for _, job := range jobs {
		if job.ExitCodes == nil {
			return nil
		}
		if job.ResumedBy == "" {
			all = append(all, job.ExitCodes...)
		}
	}
	return exit.Ranked(all)
}
