package farm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
)

// ErrAnotherJob means that --resume was given the folder of a job that measured something else.
var ErrAnotherJob = errors.New("repeat that command, or record into another folder")

// resumed lists a folder's earlier jobs of the same scenario as its own.
func resumed(folder *results.Folder) []results.Job {
	own := folder.Job.Plan
	return slices.DeleteFunc(slices.Clone(folder.Earlier.Jobs), func(job results.Job) bool {
		return job.Plan == nil || !own.HasScenarioOf(job.Plan)
	})
}

// resumedRuns picks the captures that the resumed jobs began.
func resumedRuns(folder *results.Folder, captures []results.Capture) []results.Capture {
	own := folder.Job.Plan
	return slices.DeleteFunc(slices.Clone(captures), func(c results.Capture) bool {
		isOnlyCollected := c.Plan == nil
		isSameLaunch := cmp.Or(c.Launch, &results.Launch{}).Requested == own.Launch
		return isOnlyCollected || !isSameLaunch || !maps.Equal(c.Labels, own.Labels)
	})
}

// CheckResume refuses to go on with a job that still runs, or that was asked for something else.
func CheckResume(folder *results.Folder) error {
	own := folder.Job.Plan
	for _, job := range resumed(folder) {
		if folder.IsInUse(job) {
			began := job.StartedAt.Format("2006-01-02 15:04")
			return fmt.Errorf("the job that %s began on %s is still recording into %s", job.Host, began, folder.Path())
		}
		if len(job.Plan.Devices) > 0 && own.Difference(job.Plan) != "" {
			return anotherJob(folder, own.Difference(job.Plan))
		}
	}
	for _, c := range resumedRuns(folder, folder.Earlier.Captures) {
		if difference := own.Difference(c.Plan); difference != "" {
			return anotherJob(folder, difference)
		}
		if app := c.Identity().App; app != "" && app != results.AppOf(own.Apps) {
			return anotherJob(folder, "another --app: "+app)
		}
	}
	return nil
}

func anotherJob(folder *results.Folder, difference string) error {
	return fmt.Errorf("the runs in %s were made with %s; %w", folder.Path(), difference, ErrAnotherJob)
}

// checkSameJob refuses to go on if the device, or the build on it, is no longer that of its earlier runs.
func (s *series) checkSameJob() error {
	now, err := s.askIdentity()
	if err != nil {
		return interrupted(s.setup, err)
	}
	for _, folder := range s.Folders {
		now.Plan = folder.Job.Plan
		own := now.Identity()
		own.App, own.Window = results.AppOf(now.Plan.Apps), s.Analysis.Window.String()
		own.Compilation = "" // an idle phone compiles as it likes
		for _, c := range resumedRuns(folder, folder.Earlier.Captures) {
			if !s.isOwn(c.Device) || c.Device.APILevel == 0 { // it never began
				continue
			}
			earlier := c.Identity()
			if source := s.unaskedSource(c.Config); earlier.Config == "" && source != "" {
				return anotherJob(folder, "another config, which has "+source)
			}
			if earlier.Config == "" {
				s.warn("an earlier release made some runs in " + folder.Path() + ", and kept too little " +
					"to prove that their config, command and build are this job's")
			}
			if own.Build.Differs(earlier.Build) {
				return anotherJob(folder, fmt.Sprintf("%v, and the device now has %v", earlier.Build, own.Build))
			}
			if facets := own.Differences(&earlier); len(facets) > 0 {
				f := facets[0]
				return anotherJob(folder, fmt.Sprintf("another %v: %s, not %s", f, *earlier.Fact(f), *own.Fact(f)))
			}
		}
	}
	return nil
}

// unaskedSource names a data source or category in a config that the plan's lacks, or is "". A release
// may add to its presets, so the reverse says nothing.
func (s *series) unaskedSource(sent results.ConfigText) string {
	own := results.Settings(s.plan.Config.Text())
	for _, line := range results.Settings(string(sent)) {
		isSource := strings.HasPrefix(line, "name:") || strings.HasPrefix(line, "atrace_categories:")
		if isSource && !slices.Contains(own, line) {
			return line
		}
	}
	return ""
}

// askIdentity gives the entry that a run would have if it began now.
func (s *series) askIdentity() (now results.Capture, err error) {
	device, err := probe.Identify(s.setup, s.shell)
	if err != nil {
		return now, err
	}
	now.Device = results.Device{
		Serial: s.target.Serial, Model: device.Model(), APILevel: device.APILevel(), Fingerprint: device.Fingerprint(),
	}
	err = s.readBuild()
	if s.installed != nil {
		now.Apps = []probe.App{*s.installed}
	}
	return now, err
}

// readBuild finds out which build the device has, unless the plan brings its own.
func (s *series) readBuild() error {
	apps := s.plan.Config.Apps()
	if len(apps) == 0 || s.plan.Builds[0].HasFiles() {
		return nil
	}
	name, isPackage := probe.PackageOf(apps[0])
	if !isPackage {
		return nil
	}
	app, err := probe.AskBuild(s.setup, s.shell, name)
	if err == nil {
		s.installed = &app
	}
	return err
}
