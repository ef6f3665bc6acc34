package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/topics/sections"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/device/probe"
	"github.com/capture/capture/internal/ingest"
	"github.com/capture/capture/internal/results"
)

// Side is the runs in a trace or a folder.
type Side struct {
	Path    string
	IsFile  bool
	Runs    []*Run
	LeftOut []LeftOut
}

// LeftOut is a capture or a file that is no measurement.
type LeftOut struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// LoadSides measures two sides. Each is a trace, a result folder, or a folder of traces from any tool.
// Without o.Apps or o.Window, a run has those of its manifest or its trace. Both sides get the sections
// that a manifest of either has.
func LoadSides(ctx context.Context, basePath, nextPath string, o analysis.Options) (base, next *Side, err error) {
	base, next = &Side{Path: basePath}, &Side{Path: nextPath}
	for _, side := range []*Side{base, next} {
		if err := side.list(); err != nil {
			return nil, nil, err
		}
		for _, run := range side.Runs {
			for _, name := range run.Metrics.Names() {
				if section := sections.NameIn(name); section != "" && !slices.Contains(o.Sections, section) {
					o.Sections = append(slices.Clip(o.Sections), section)
				}
			}
		}
	}
	for _, side := range []*Side{base, next} {
		if err := side.measure(ctx, o); err != nil {
			return nil, nil, err
		}
	}
	return base, next, nil
}

// list finds the runs: those of the manifests or, without any, the trace files.
func (s *Side) list() error {
	if info, err := os.Stat(s.Path); err != nil || !info.IsDir() {
		s.IsFile, s.Runs = true, []*Run{{Path: s.Path}}
		return nil
	}
	files, err := results.TraceFiles(s.Path)
	if err != nil {
		return err
	}
	captures, err := results.Load(s.Path)
	switch {
	case errors.Is(err, results.ErrNoManifest):
		for _, file := range files {
			s.Runs = append(s.Runs, &Run{Path: file})
		}
	case err != nil:
		return err
	default:
		s.addCaptures(captures, files)
	}
	if len(s.Runs)+len(s.LeftOut) == 0 {
		return results.NoTraces(s.Path)
	}
	return nil
}

func (s *Side) addCaptures(captures []results.Capture, files []string) {
	listed := map[string]bool{}
	for _, capture := range captures {
		if capture.Measures() {
			s.Runs = append(s.Runs, runOf(capture))
		} else {
			s.LeftOut = append(s.LeftOut, LeftOut{fmt.Sprintf("run %d on %s", capture.Run, capture.Device.Serial), whyUnfit(capture)})
		}
		if capture.Trace != nil {
			listed[filepath.Base(capture.Trace.Path)] = true
		}
		for _, snapshot := range capture.Snapshots {
			listed[filepath.Base(snapshot.Path)] = true
		}
	}
	for _, file := range files {
		if !listed[filepath.Base(file)] {
			s.LeftOut = append(s.LeftOut, LeftOut{file, "no manifest lists it"})
		}
	}
}

// measure analyses the runs, and leaves out those that fail. A second copy of a trace is left out
// too: it would pass for a second run that agrees with the first.
func (s *Side) measure(ctx context.Context, o analysis.Options) error {
	failures := make([]error, len(s.Runs))
	var group sync.WaitGroup
	for i, run := range s.Runs {
		group.Go(func() { failures[i] = run.measure(ctx, o) })
	}
	group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s.IsFile {
		if _, namesFile := errors.AsType[*ingest.InputError](failures[0]); namesFile || failures[0] == nil {
			return failures[0]
		}
		return fmt.Errorf("%s: %w", s.Path, failures[0])
	}
	var kept []*Run
	originals := map[string]string{}
	for i, run := range s.Runs {
		if input, ok := errors.AsType[*ingest.InputError](failures[i]); ok {
			failures[i] = input.Err
		}
		switch original, isCopy := originals[run.identity]; {
		case failures[i] != nil:
			s.LeftOut = append(s.LeftOut, LeftOut{run.Path, failures[i].Error()})
		case isCopy && run.savedBytes == 0:
			s.LeftOut = append(s.LeftOut, LeftOut{run.Path, "it is a copy of " + original})
		default:
			originals[run.identity], kept = run.Path, append(kept, run)
		}
	}
	s.Runs = kept
	if len(s.Runs) == 0 {
		return fmt.Errorf("%s: %w, as every run is left out. The first is %s: %s", s.Path, ErrBadTrace, s.LeftOut[0].Name, s.LeftOut[0].Reason)
	}
	return nil
}

// KeepModels drops the runs on other models. A name must be a model's whole name, in any case.
func KeepModels(models []string, base, next *Side) error {
	all := slices.Concat(base.Runs, next.Runs)
	nameModels(all)
	present := distinct(all, func(r *Run) string { return r.Model })
	for _, model := range models {
		if !slices.ContainsFunc(present, func(name string) bool { return probe.ModelMatches(model, name) }) {
			return fmt.Errorf("no run is on the model %q; the models are %s", model, strings.Join(present, ", "))
		}
	}
	for _, side := range []*Side{base, next} {
		side.Runs = slices.DeleteFunc(side.Runs, func(r *Run) bool {
			return len(models) > 0 && !slices.ContainsFunc(models, func(model string) bool { return probe.ModelMatches(model, r.Model) })
		})
	}
	return nil
}
