package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/ingest"
	"github.com/capture/capture/internal/topics/sections"
)

// Measure analyses the sides' traces. Without o.Apps or o.Window, a run has those of its manifest or its
// trace. All sides get the sections that a manifest of any has.
func Measure(ctx context.Context, o analysis.Options, sides ...*Side) error {
	for _, side := range sides {
		for _, run := range side.Runs {
			for _, name := range run.Metrics.Names() {
				if section := sections.NameIn(name); section != "" && !slices.Contains(o.Sections, section) {
					o.Sections = append(slices.Clip(o.Sections), section)
				}
			}
		}
	}
	for _, side := range sides {
		if err := side.measure(ctx, o, func(*Run) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// MeasureTheRest analyses only the runs whose metrics were not recorded.
func (s *Side) MeasureTheRest(ctx context.Context) error {
	return s.measure(ctx, analysis.Options{}, func(r *Run) bool { return len(r.Metrics) == 0 })
}

// measure analyses some runs, and leaves out those that fail. A second copy of a run is left out
// too: it would pass for another that agrees with the first.
func (s *Side) measure(ctx context.Context, o analysis.Options, isWanted func(*Run) bool) error {
	failures := make([]error, len(s.Runs))
	var group sync.WaitGroup
	for i, run := range s.Runs {
		if run.isTraceless && o.Window != (analysis.Window{}) {
			return fmt.Errorf("%s has no traces to take a window of; give the folder that holds Macrobenchmark's traces", run.Path)
		} else if !run.isTraceless && isWanted(run) {
			group.Go(func() { failures[i] = run.measure(ctx, o) })
		}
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
		failed := run
		if input, ok := errors.AsType[*ingest.InputError](failures[i]); ok {
			if failures[i] = input.Err; run.Model == "" && run.Labels == nil {
				failed = nil // some other file, with a trace's ending
			}
		}
		switch original, isCopy := originals[run.identity]; {
		case failures[i] != nil:
			s.LeftOut = append(s.LeftOut, LeftOut{run.Path, failures[i].Error(), failed})
		case isCopy && run.identity != "" && run.saved == nil:
			s.LeftOut = append(s.LeftOut, LeftOut{Name: run.Path, Reason: "it is a copy of " + original})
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
