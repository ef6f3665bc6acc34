package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/utf8text"
)

// Focus keeps what the functions that match roots call, and what calls those that match leaves.
// The patterns are globs. Shares stay relative to the whole profile.
func (p *Profile) Focus(roots, leaves []string) error {
	for _, focus := range []struct {
		flag     string
		patterns []string
		cut      func(*pprof.Sample, []bool)
	}{{"--root", roots, cutAboveRoot}, {"--leaf", leaves, p.cutBelowLeaf}} {
		if len(focus.patterns) == 0 {
			continue
		}
		matches, err := p.matchingFunctions(focus.flag, focus.patterns)
		if err != nil {
			return err
		}
		var isMatch []bool
		p.data.Sample = slices.DeleteFunc(p.data.Sample, func(sample *pprof.Sample) bool {
			isMatch = isMatch[:0]
			for _, frame := range sample.Location {
				isMatch = append(isMatch, matches[frameName(frame)])
			}
			if !slices.Contains(isMatch, true) {
				return true
			}
			focus.cut(sample, isMatch)
			return false
		})
		p.addScope(focus.flag + " " + strings.Join(focus.patterns, ", "))
	}
	return nil
}

// Hide takes the functions that match the patterns out of every stack. Their own cost goes to
// their callers, so the total stays. A stack of nothing else keeps its outermost frame.
func (p *Profile) Hide(patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	matches, err := p.matchingFunctions("--hide", patterns)
	if err != nil {
		return err
	}
	isHidden := func(frame *pprof.Location) bool { return matches[frameName(frame)] }
	for _, sample := range p.data.Sample {
		outermost := sample.Location[len(sample.Location)-1]
		if isHidden(sample.Location[0]) && p.countsCalls() {
			sample.Value[p.typeIndex(callsType)] = 0
		}
		if sample.Location = slices.DeleteFunc(sample.Location, isHidden); len(sample.Location) == 0 {
			sample.Location = append(sample.Location, outermost)
		}
	}
	p.addScope("--hide " + strings.Join(patterns, ", "))
	return nil
}

func (p *Profile) addScope(part string) { p.Scope = strings.TrimPrefix(p.Scope+"; "+part, "; ") }

// cutAboveRoot begins the stack at its outermost match. pprof's stacks are innermost first.
func cutAboveRoot(sample *pprof.Sample, isMatch []bool) {
	end := len(isMatch)
	for !isMatch[end-1] {
		end--
	}
	sample.Location = sample.Location[:end]
}

// cutBelowLeaf ends the stack at its innermost match, which takes over the cost but not the calls.
func (p *Profile) cutBelowLeaf(sample *pprof.Sample, isMatch []bool) {
	start := slices.Index(isMatch, true)
	sample.Location = sample.Location[start:]
	if start > 0 && p.countsCalls() {
		sample.Value[p.typeIndex(callsType)] = 0
	}
}

func (p *Profile) matchingFunctions(flag string, patterns []string) (map[string]bool, error) {
	// A function that retains nothing is still known, so this is not the call graph's list.
	known := map[string]bool{}
	for _, sample := range p.data.Sample {
		for _, frame := range sample.Location {
			known[frameName(frame)] = true
		}
	}
	matches := map[string]bool{}
	for _, pattern := range patterns {
		glob, found := compileGlob(pattern), false
		for name := range known {
			withoutParameters, _, _ := strings.Cut(name, "(")
			if glob.MatchString(name) || glob.MatchString(withoutParameters) {
				matches[name], found = true, true
			}
		}
		if !found {
			var names []string
			for _, f := range slices.SortedFunc(slices.Values(p.Functions()), byTotal) {
				names = append(names, f.Name)
			}
			return nil, noMatch(flag, pattern, "function", names)
		}
	}
	return matches, nil
}

// compileGlob reads * and ? as wildcards. Unlike in a path, they also match a slash, and brackets
// are plain text: both are common in the names of functions and slices.
func compileGlob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(utf8text.Repair(pattern))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}

// noMatch explains that a filter selects nothing. The likeliest names come first.
func noMatch(flag, pattern, kind string, names []string) error {
	problem := fmt.Sprintf("%s %q matches no %s in this profile", flag, pattern, kind)
	if nearest, ok := suggest.Nearest(strings.Trim(pattern, "*"), names); ok {
		return fmt.Errorf("%s; did you mean %q?", problem, nearest)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s", problem)
	}
	return fmt.Errorf("%s; it has %q, and * matches any text", problem, names[:min(len(names), 5)])
}
