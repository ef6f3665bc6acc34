// Package sections makes metrics of the slices that the user names.
package sections

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Prefix begins the name of each of the topic's metrics.
const Prefix = "section."

var sectionTime = metric.Subject{Name: Prefix + "*", Noun: "the section *, in all,", IsSum: true}

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "section", Title: "Sections", Analyze: analyze, OnRequest: true,
		Further: map[string]evidence.Kinds{Prefix + "*": evidence.Slices},
		Metrics: metric.UserNamed(
			metric.Lower(Prefix+"*.count", "the app's finished slices of that name").Of(sectionTime),
			metric.Lower(Prefix+"*.sum_ms", "their times, absent if none ran").Of(sectionTime),
			metric.Lower(Prefix+"*.mean_ms", "their times, absent if none ran").Of(sectionTime),
			metric.Lower(Prefix+"*.max_ms", "their times, absent if none ran").Of(sectionTime),
			metric.Lower(Prefix+"*.first_ms", "their times, absent if none ran").Of(sectionTime),
		),
	}
}

// NameIn returns the section that a metric, or a pattern for metrics, is about. It is "" for any other.
func NameIn(metricName string) string {
	rest, ok := strings.CutPrefix(metricName, Prefix)
	if end := strings.LastIndexByte(rest, '.'); ok && end > 0 && rest[:end] != "*" {
		return rest[:end]
	}
	return ""
}

// Result is the sections that were asked for.
type Result struct {
	Sections []Section `json:"sections"`
}

// Section sums up the app's slices of one name, whether they are a thread's or asynchronous.
type Section struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Unfinished counts those without an end, which the other figures leave out.
	Unfinished int `json:"unfinished_count,omitempty"`
	// The times are nil if none finished. Max is nil too if an unfinished one had lasted longer.
	Sum   *units.Duration `json:"sum_ms,omitempty"`
	Mean  *units.Duration `json:"mean_ms,omitempty"`
	Max   *units.Duration `json:"max_ms,omitempty"`
	First *units.Duration `json:"first_ms,omitempty"`
	// Absent says why a time is nil.
	Absent string `json:"absent,omitempty"`
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	names := slices.Clone(s.Sections)
	for _, budget := range s.Budgets {
		names = append(names, NameIn(budget.Metric))
	}
	result := &Result{}
	for i, name := range names {
		if name == "" || slices.Contains(names[:i], name) {
			continue
		}
		if reason := s.Evidence.WhyNot(evidence.Slices); reason != "" {
			out.Absent(reason)
			out.Warn("The sections were not measured: %s.", reason)
			return nil
		}
		section, finished := measure(s, name)
		out.Outline(sectionTime.For(name), analysis.Each(finished, s.LegOf))
		out.Measure(Prefix+name+".count", float64(section.Count))
		if doubt := doubtOfNone(s, section); doubt != "" {
			out.Doubt(Prefix+name+".count", doubt)
		}
		for ending, value := range map[string]*units.Duration{
			".sum_ms": section.Sum, ".mean_ms": section.Mean, ".max_ms": section.Max, ".first_ms": section.First,
		} {
			if value != nil {
				out.Measure(Prefix+name+ending, value.Millis())
			} else {
				out.Unmeasured(Prefix+name+ending, section.Absent)
			}
		}
		result.Sections = append(result.Sections, section)
	}
	if len(result.Sections) == 0 {
		return nil
	}
	return result
}

func measure(s *analysis.Scope, name string) (section Section, finished []trace.SliceID) {
	section.Name = name
	all := s.SlicesCalled(name)
	var sum, longest, longestOpen units.Duration
	for _, id := range s.Slices(all) {
		dur := s.TimeOf(id)
		switch {
		case !s.Covers(s.Trace.SliceProcess(id)):
		case s.Trace.Slices.At(id).Dur == trace.Unfinished:
			section.Unfinished, longestOpen = section.Unfinished+1, max(longestOpen, dur)
		default:
			section.Count, section.First = section.Count+1, cmp.Or(section.First, &dur)
			sum, longest, finished = sum+dur, max(longest, dur), append(finished, id)
		}
	}
	if section.Count > 0 {
		section.Sum, section.Mean, section.Max = &sum, new(sum/units.Duration(section.Count)), &longest
	}
	switch {
	case longestOpen > longest:
		section.Max, section.Absent = nil, fmt.Sprintf("one had not ended after %v, when the trace did; record for longer", longestOpen)
	case section.Count > 0:
	case len(all) == 0:
		section.Absent = s.NoSliceCalled(name)
	case len(s.Slices(all)) == 0:
		section.Absent = "none is in the window"
	default:
		owner := s.ProcessRef(s.Trace.SliceProcess(s.Slices(all)[0]))
		section.Absent = fmt.Sprintf("the app has none that ended, but %s has one; --app chooses the process", owner.ProcessLabel())
	}
	return section, finished
}

// doubtOfNone says why a count of 0 does not show that the section never ran, or is "".
func doubtOfNone(s *analysis.Scope, section Section) metric.Doubt {
	switch {
	case section.Count > 0:
		return ""
	case section.Unfinished > 0:
		return metric.SectionUnfinished
	case len(s.SlicesCalled(section.Name)) > 0:
		return ""
	}
	if _, isMisspelt := s.MisspeltSlice(section.Name); isMisspelt {
		return metric.SectionMisspelt
	}
	if !tracesOwnSections(s) {
		return metric.SectionNotTraced
	}
	return ""
}

// tracesOwnSections is false if the config shows that atrace was not told to trace the app. The
// framework then marks its own work on the app's threads, but Trace.beginSection does nothing.
func tracesOwnSections(s *analysis.Scope) bool {
	setup := &s.Trace.Setup
	if s.App == nil || len(setup.AtraceCategories) == 0 {
		return true
	}
	return slices.ContainsFunc(setup.AtraceApps, func(pattern string) bool {
		return slices.ContainsFunc(s.App.Names, func(app string) bool { return metric.Matches(pattern, app) })
	})
}

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	p.Heading("Sections", "")
	p.Add(doc.NewTable(r.Sections, []string{">count", ">sum", ">mean", ">max", ">first", "section"}, func(s Section) []string {
		return []string{units.Number(s.Count), units.Optional(s.Sum), units.Optional(s.Mean), units.Optional(s.Max), units.Optional(s.First), s.Name}
	}))
	for _, section := range r.Sections {
		if section.Absent != "" {
			p.Sentence("%s: %s.", section.Name, section.Absent)
		}
	}
}
