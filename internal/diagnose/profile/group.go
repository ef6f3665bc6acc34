package profile

import (
	"path"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
)

// The labels that say whose a sample is. Allocations have no thread.
const (
	processLabel = "process"
	threadLabel  = "thread"
)

// Grouping names the frames that go above every stack.
type Grouping string

// The groupings, by the names that --group-by takes.
const (
	GroupNone    Grouping = "none"
	GroupProcess Grouping = "process"
	GroupThread  Grouping = "thread"
	// GroupAuto is GroupProcess where the profile has several processes.
	GroupAuto Grouping = "auto"
)

// Group puts a frame for its process, and perhaps one for its thread, above every stack.
func (p *Profile) Group(by Grouping) {
	samples := p.data.Sample
	var labels []string // innermost first
	switch {
	case by == GroupThread:
		labels = []string{threadLabel, processLabel}
	case by == GroupProcess, by == GroupAuto && slices.ContainsFunc(samples, func(s *pprof.Sample) bool {
		return !slices.Equal(s.Label[processLabel], samples[0].Label[processLabel])
	}):
		labels = []string{processLabel}
	}
	frames := map[string]*pprof.Location{}
	for _, sample := range samples {
		for _, label := range labels {
			for _, name := range sample.Label[label] {
				if frames[name] == nil {
					frames[name] = newLocation(p.data, newFunction(p.data, "["+shortProcessName(name)+"]", ""))
				}
				sample.Location = append(sample.Location, frames[name])
			}
		}
	}
}

// shortProcessName leaves out a program's folder. A kernel thread's name may hold a slash too.
func shortProcessName(name string) string {
	if strings.HasPrefix(name, "/") {
		return path.Base(name)
	}
	return name
}
