package blame

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/trace"
)

// fewestSamples is how many CPU samples must find a function for it to be named.
const fewestSamples = 3

// Function is the CPU samples that found one function.
type Function struct {
	// Name is the innermost function, and App the innermost of the app's if that is another.
	Name    string `json:"function"`
	App     string `json:"app_function,omitempty"`
	Samples int    `json:"samples"`
}

func (f Function) String() string { return f.Name + prose.After(" < ", f.App) }

// hottest names the app's function behind the first of some, or is "" if there are none.
func hottest(functions []Function) string {
	if len(functions) == 0 {
		return ""
	}
	return cmp.Or(functions[0].App, functions[0].Name)
}

// sampleIndex finds each thread's CPU samples.
type sampleIndex struct {
	t        *trace.Trace
	byThread map[trace.ThreadID][]trace.SampleID
	sites    *profile.Sites
}

func indexSamples(s *analysis.Scope) *sampleIndex {
	index := &sampleIndex{t: s.Trace}
	if s.Trace.Samples.Len() == 0 || profile.SampledEvent(s.Trace) != "" {
		return index
	}
	index.byThread, index.sites = map[trace.ThreadID][]trace.SampleID{}, profile.NewSites(s.Trace, s.Mapping)
	for id, sample := range s.Trace.Samples.All() {
		if sample.Callsite != trace.NoCallsite {
			index.byThread[sample.Thread] = append(index.byThread[sample.Thread], id)
		}
	}
	return index
}

func (x *sampleIndex) during(thread trace.ThreadID, span trace.Span) []trace.SampleID {
	ids := x.byThread[thread]
	from := func(ts trace.Nanos) int {
		return sort.Search(len(ids), func(i int) bool { return x.t.Samples.At(ids[i]).TS >= ts })
	}
	return ids[from(span.Start):from(span.End)]
}

// functions sums samples by the app's innermost function, which is the one that its author can change,
// and names for each the function that it mostly ended in.
func (x *sampleIndex) functions(samples []trace.SampleID) []Function {
	const listed = 3
	type sum struct {
		Function
		leaves map[string]int
	}
	var sums tally.ByKey[string, sum]
	for _, id := range samples {
		site := x.sites.Of(x.t.Samples.At(id).Callsite)
		leaf := cmp.Or(site.Allocator, site.Frames[0])
		row, isNew := sums.At(cmp.Or(site.AppFrame, leaf))
		if isNew {
			row.App, row.leaves = site.AppFrame, map[string]int{}
		}
		row.Samples++
		if row.leaves[leaf]++; row.leaves[leaf] > row.leaves[row.Name] || isNew {
			row.Name = leaf
		}
	}
	var functions []Function
	for _, row := range tally.GreatestFirst(sums.Rows, listed, func(s *sum) int { return s.Samples }) {
		if row.App == row.Name {
			row.App = ""
		}
		if row.Samples >= max(fewestSamples, len(samples)/20) {
			functions = append(functions, row.Function)
		}
	}
	return functions
}

// sampleSentences name the functions that ran in the shares that took a fair part of the time.
func (b Breakdown) sampleSentences() []string {
	var sentences []string
	for _, share := range b.Slices {
		if len(share.Functions) == 0 || share.Self < b.Slices[0].Self/4 {
			continue
		}
		var texts []string
		for _, function := range share.Functions {
			texts = append(texts, fmt.Sprintf("%v (%v)", function, units.Share(function.Samples, share.Samples)))
		}
		where := "in " + share.Name
		if share.Name == NoSliceName {
			where = "outside any slice"
		}
		sentences = append(sentences, fmt.Sprintf("The %s %s found %s.", units.Count(share.Samples, "CPU sample"), where, prose.JoinAnd(texts)))
	}
	return sentences
}
