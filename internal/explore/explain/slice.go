package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// sliceEpisode merges the slices that have a name, on a thread unless that is "".
func sliceEpisode(s *analysis.Scope, name, thread string) (*finding.Episode, subject, error) {
	ids, err := findSlices(s, name, thread)
	if err != nil {
		return nil, subject{}, err
	}
	name = s.Paths.WorkName(ids[0])
	e := &finding.Episode{Kind: finding.Window, Finding: finding.Finding{ID: "slice"}, Process: s.Trace.SliceProcess(ids[0])}
	covered, lost, open := map[trace.TrackID]trace.Nanos{}, 0, 0
	for _, id := range ids {
		switch leg, track := s.LegOf(id), s.Trace.Slices.Track(id); {
		case s.PartOf(id).Start < covered[track]: // recursion counts once
		case leg.Span.Dur() == 0:
			lost++
		default:
			e.Legs, covered[track] = append(e.Legs, leg), leg.Span.End
			if s.Trace.Slices.At(id).Dur == trace.Unfinished {
				open++
			}
		}
	}
	if len(e.Legs) == 0 {
		return nil, subject{}, fmt.Errorf("%q is on no thread, and the trace does not show which ended it; "+
			"follow one with %s", name, safetext.Command("--during", name, "--thread", cause.MainThread))
	}
	if lost > 0 {
		e.Causes = append(e.Causes, fmt.Sprintf("That leaves out %d more, since the trace does not show which thread ended them.", lost))
	}
	if open > 0 {
		e.Causes = append(e.Causes, fmt.Sprintf("When the trace ended, %s had not.", units.Count(open, "occasion")))
	}
	if e.Legs[0].IsDue {
		e.Causes = append(e.Causes, "It is on no thread, so it is followed back from the one that ended it.")
	}
	worst := slices.MaxFunc(e.Legs, func(a, b path.Leg) int { return cmp.Compare(a.Span.Dur(), b.Span.Dur()) })
	asked, total := subject{title: name}, finding.TimeOf(e.Legs)
	title := fmt.Sprintf("%s%s at %s took %v", name, s.Diagnoser.Of(e.Process), s.At(worst.Span.Start), total)
	if len(e.Legs) > 1 {
		title = fmt.Sprintf("%s%s took %v in %s", name, s.Diagnoser.Of(e.Process), total, units.Count(len(e.Legs), "occasion"))
		asked.worst = &occasion{Ts: worst.Span.Start, Dur: units.Duration(worst.Span.Dur()), Tid: s.ThreadRef(worst.Thread).Tid}
		mean := total / units.Duration(len(e.Legs))
		e.Causes = append(e.Causes, fmt.Sprintf("The worst, at %s, took %v; the mean is %v.", s.At(worst.Span.Start), asked.worst.Dur, mean))
		asked.isolate = append([]string{"--slice", name}, windowFlags(s, worst.Span)...)
		if !worst.IsDue {
			asked.isolate = append(asked.isolate, "--thread", strconv.Itoa(asked.worst.Tid))
		}
	}
	e.Title = func() string { return title }
	return e, asked, nil
}

// findSlices prefers the app's. They must all be the same work, of one app.
func findSlices(s *analysis.Scope, name, thread string) ([]trace.SliceID, error) {
	isThere := func(id trace.SliceID) bool {
		on := s.Trace.SliceThread(id)
		return s.HasSlice(id) && s.TimeOf(id) > 0 && (thread == "" || on != trace.NoThread && isCalled(s, on, thread))
	}
	isApps := func(id trace.SliceID) bool { return s.Covers(s.Trace.SliceProcess(id)) }
	called := s.SlicesCalled(name)
	if len(called) == 0 { // a tree has shorter names for some
		called = s.Trace.ByStart(slicesWhose(s, func(work string) bool { return work == name }))
	}
	if len(called) == 0 {
		problem := fmt.Sprintf("the trace has no slice called %q", name)
		near := slicesWhose(s, func(work string) bool { _, isPlausible := suggest.Distance(name, work); return isPlausible })
		if near = tally.Only(near, isThere); len(near) > 0 {
			return nil, sliceChoice(s, problem+"; these are nearest", tally.Prefer(near, isApps))
		}
		var own []trace.SliceID
		for _, process := range s.Processes {
			for _, id := range s.Trace.Processes[process].Threads {
				own = append(own, tally.Only(s.ThreadSlices(id), isThere)...)
			}
		}
		if len(own) > 0 {
			return nil, sliceChoice(s, problem+"; these took longest", slices.DeleteFunc(own, s.LostItsEnd))
		}
		return nil, errors.New(problem + prose.After(": ", s.Evidence.WhyNot(evidence.Slices)))
	}
	ids := tally.Prefer(tally.Only(called, isThere), isApps)
	if len(ids) == 0 {
		return nil, fmt.Errorf("no slice called %q takes any time%s from %s to %s; the first is at %s",
			name, prose.After(" on the thread ", thread), s.At(s.Window.Start), s.At(s.Window.End), s.At(s.Trace.Slices.Start(called[0])))
	}
	isAnother := func(id trace.SliceID) bool {
		isOtherApp := s.Trace.SliceProcess(id) != s.Trace.SliceProcess(ids[0]) && (s.App == nil || !isApps(id)) && processOf(s, id) != processOf(s, ids[0])
		return isOtherApp || s.Paths.WorkName(id) != s.Paths.WorkName(ids[0])
	}
	if slices.ContainsFunc(ids, isAnother) {
		return nil, sliceChoice(s, fmt.Sprintf("%q matches several", name), ids)
	}
	return ids, nil
}

// slicesWhose lists the slices whose work has a name that matches.
func slicesWhose(s *analysis.Scope, matches func(work string) bool) (found []trace.SliceID) {
	for i := range s.Trace.StringCount() {
		if ids := s.Trace.SlicesWithName(trace.StringID(i)); len(ids) > 0 && matches(s.Paths.WorkName(ids[0])) {
			found = append(found, ids...)
		}
	}
	return slices.DeleteFunc(found, s.LostItsEnd)
}

func processOf(s *analysis.Scope, id trace.SliceID) string {
	return s.ProcessRef(s.Trace.SliceProcess(id)).Process
}

func sliceChoice(s *analysis.Scope, problem string, ids []trace.SliceID) error {
	type key struct {
		name    string
		process trace.ProcessID
	}
	type sum struct {
		key
		count int
		time  units.Duration
	}
	var sums tally.ByKey[key, sum]
	for _, id := range ids {
		k := key{s.Paths.WorkName(id), s.Trace.SliceProcess(id)}
		each, _ := sums.At(k)
		*each = sum{k, each.count + 1, each.time + s.TimeOf(id)}
	}
	var offers []suggest.Offer
	for _, each := range tally.GreatestFirst(sums.Rows, len(sums.Rows), func(each *sum) units.Duration { return each.time }) {
		offer := suggest.Offer{Words: []string{"--slice", each.name}, Detail: fmt.Sprintf("%v in %s", each.time, units.Count(each.count, "occasion"))}
		if process := s.ProcessRef(each.process).Process; process != "" && (s.App == nil || !s.Covers(each.process)) {
			offer.Words = append(offer.Words, "--app", process)
		}
		offers = append(offers, offer)
	}
	return suggest.Choose(problem, offers)
}
