package results

import (
	"cmp"
	"crypto/rand"
	"slices"

	"github.com/capture/capture/internal/diagnose/topics"
)

// Only this file knows what earlier releases wrote. The first kept no jobs. The second kept a job's
// plan without its apps, config and commands, and noted the first release's commands as a job without an id.

// firstReleaseJob stands for all the commands of the first release. It is shorter than any other job's id.
const firstReleaseJob = "first"

// migrate gives today's shape to a manifest that is only read.
func (m *Manifest) migrate() {
	m.Jobs = migrateJobs(m.Jobs, len(m.Captures), m.ExitCodes)
	for i := range m.Jobs {
		job := &m.Jobs[i]
		switch {
		case job.ID == firstReleaseJob:
			// It could not install, compile, label or scroll, but its command may have scrolled.
			job.Plan = &Plan{unknown: []Facet{ConfigFacet, CommandFacet, LaunchFacet, StepsFacet}}
		case job.Plan != nil && job.Plan.Config == "":
			job.Plan = new(*job.Plan)
			job.Plan.unknown = []Facet{ConfigFacet, CommandFacet}
		}
	}
	for i := range m.Captures {
		c := &m.Captures[i]
		if c.Job != "" {
			continue
		}
		c.Job = firstReleaseJob
		if c.Trace == nil {
			c.ID = cmp.Or(c.ID, rand.Text()) // or it would pass for a copy of another night's failure
		} else {
			c.Spoiled = topics.All().Spoiled(c.Trace.Verdict, c.Metrics)
		}
	}
}

// migrate changes no more of a manifest that will be written back than adding to it needs.
func (m *rawManifest) migrate() { m.Jobs = migrateJobs(m.Jobs, len(m.Captures), m.ExitCodes) }

// migrateJobs returns a copy in which the first release's commands are a job with an id.
func migrateJobs(jobs []Job, captures int, exitCodes []int) []Job {
	if len(jobs) == 0 && captures > 0 {
		return []Job{{ID: firstReleaseJob, ExitCodes: exitCodes}}
	}
	jobs = slices.Clone(jobs)
	for i := range jobs {
		jobs[i].ID = cmp.Or(jobs[i].ID, firstReleaseJob)
	}
	return jobs
}
