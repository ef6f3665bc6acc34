package trend

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/results"
)

// Build is one point of a history.
type Build struct {
	Name string `json:"name"`
	// Time is when its first job or run began, if any says.
	Time time.Time `json:"time,omitzero"`

	runs []*compare.Run
}

// ByTime is the value of Options.By that names no label.
const ByTime = "time"

// folderOf gives a run's folder below the root. A job's builds have folders of their own, but are one night.
func folderOf(root string, run *compare.Run) string {
	dir := run.Dir
	if parent := filepath.Dir(dir); filepath.Base(dir) == run.Labels[compare.BuildLabel] && parent != filepath.Clean(root) && dir != filepath.Clean(root) {
		dir = parent
	}
	name, err := filepath.Rel(root, dir)
	if err != nil || name == "." {
		return ""
	}
	return filepath.ToSlash(name)
}

// scenarioKeys lists the labels that tell runs of one build apart. Such a label goes back and forth
// between its values, and one that names a build moves on.
func scenarioKeys(root string, runs []*compare.Run, by string) []string {
	isOneNight := !slices.ContainsFunc(runs, func(r *compare.Run) bool { return folderOf(root, r) != r.Labels[compare.BuildLabel] })
	return slices.DeleteFunc(compare.LabelKeys(runs), func(key string) bool {
		values, changes := map[string]bool{}, 0
		last := map[string]string{} // by model, since those run side by side
		for _, run := range runs {
			if was, ok := last[run.Model]; ok && was != run.Labels[key] && run.Model == runs[0].Model {
				changes++
			}
			values[run.Labels[key]], last[run.Model] = true, run.Labels[key]
		}
		takesTurns := changes > len(values)
		if key == compare.BuildLabel {
			takesTurns = takesTurns && !isOneNight
		}
		return key == by || !compare.IsScenarioLabel(key) && !takesTurns
	})
}

// buildsOf sorts runs into builds, and those into order. It also says what that order is.
func buildsOf(root string, runs []*compare.Run, by string, scenario []string) (builds []*Build, order string, err error) {
	keys := compare.LabelKeys(runs)
	if by != ByTime && !slices.Contains(keys, by) {
		return nil, "", fmt.Errorf("no run has the label %q%s; record with --label %[1]s=VALUE", by, prose.After(", only ", strings.Join(keys, ", ")))
	}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return slices.Contains(scenario, key) || !slices.ContainsFunc(runs, func(r *compare.Run) bool { return r.Labels[key] != runs[0].Labels[key] })
	})
	var named tally.ByKey[string, Build]
	for _, run := range runs {
		name := run.Labels[by]
		if by == ByTime {
			name = describe(folderOf(root, run), run.Labels, keys)
		} else if name == "" {
			continue
		}
		build, _ := named.At(name)
		build.Name, build.runs = cmp.Or(name, filepath.Base(root)), append(build.runs, run)
		if build.Time.IsZero() || !run.Time.IsZero() && run.Time.Before(build.Time) {
			build.Time = run.Time
		}
	}
	builds = named.Rows
	// Versions and dates differ only in their digits, and a commit's hash does not sort.
	isSerial := by != ByTime && !slices.ContainsFunc(builds, func(b *Build) bool { return skeleton(b.Name) != skeleton(builds[0].Name) })
	if isSerial || slices.ContainsFunc(builds, func(b *Build) bool { return b.Time.IsZero() }) {
		slices.SortStableFunc(builds, func(a, b *Build) int { return strings.Compare(padded(a.Name), padded(b.Name)) })
		return builds, "name", nil
	}
	slices.SortStableFunc(builds, func(a, b *Build) int { return a.Time.Compare(b.Time) })
	return builds, ByTime, nil
}

// describe names a build by its folder, and by those of some labels that say more.
func describe(folder string, labels results.Labels, keys []string) string {
	var facts []string
	for _, key := range keys {
		if value := labels[key]; value != "" && value != folder {
			facts = append(facts, key+"="+value)
		}
	}
	if folder == "" || len(facts) == 0 {
		return folder + strings.Join(facts, ", ")
	}
	return folder + " (" + strings.Join(facts, ", ") + ")"
}

// skeleton is the same for 1.9 and 1.10.2.
func skeleton(name string) string {
	return strings.ReplaceAll(digits().ReplaceAllString(name, "0"), ".0", "")
}

var digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })

// padded sorts 9 before 10.
func padded(name string) string {
	return digits().ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}
