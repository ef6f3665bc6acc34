package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/record/device/probe"
)

// Identity says what a run measured. Runs may be pooled only if theirs do not differ. A fact is ""
// where the run's source does not tell it, and that differs from nothing.
type Identity struct {
	Model, Board, Android string
	App                   string
	// Scenario is from labels, or is Macrobenchmark's test. Steps are the swipes and Command the program
	// that drove the app.
	Scenario, Launch, Steps, Command string
	Compilation, Kind                string
	// Config is what the user asked to record, and Window the part of it that was measured.
	Config, Window string
	Build          Build
}

// Facet is one of the facts of an Identity, other than its build.
type Facet int

// The facets, in the order of Identity's fields.
const (
	ModelFacet Facet = iota
	BoardFacet
	AndroidFacet
	AppFacet
	ScenarioFacet
	LaunchFacet
	StepsFacet
	CommandFacet
	CompilationFacet
	KindFacet
	ConfigFacet
	WindowFacet
	// Facets is their number, to range over.
	Facets
)

// String names the facet in a sentence.
func (f Facet) String() string {
	return [Facets]string{
		"model of device", "board", "Android version", "app", "scenario", "type of launch", "steps", "command",
		"compilation state", "kind of build", "config", "window",
	}[f]
}

// Fact gives the field of a facet.
func (id *Identity) Fact(f Facet) *string {
	return [Facets]*string{
		&id.Model, &id.Board, &id.Android, &id.App, &id.Scenario, &id.Launch, &id.Steps, &id.Command,
		&id.Compilation, &id.Kind, &id.Config, &id.Window,
	}[f]
}

// Differences lists the facets that both identities know, and that are not equal.
func (id *Identity) Differences(other *Identity) (facets []Facet) {
	for f := range Facets {
		if conflict(*id.Fact(f), *other.Fact(f)) {
			facets = append(facets, f)
		}
	}
	return facets
}

// IsLike reports whether nothing tells the two apart, not even the build.
func (id *Identity) IsLike(other *Identity) bool {
	return len(id.Differences(other)) == 0 && !id.Build.Differs(other.Build)
}

// Learn fills in what the identity does not know from another that is like it.
func (id *Identity) Learn(other *Identity) {
	for f := range Facets {
		*id.Fact(f) = cmp.Or(*id.Fact(f), *other.Fact(f))
	}
}

func conflict(a, b string) bool { return a != "" && b != "" && a != b }

// Build tells one build of an app from another.
type Build struct {
	// APKs joins the SHA-256 of its files.
	APKs                     string
	VersionName, VersionCode string
	// InstalledAt is on the clock of the device with that Serial.
	InstalledAt, Serial string
}

// Differs goes by the files if both are known, and else by the version and by when one device got it.
func (b Build) Differs(other Build) bool {
	if b.APKs != "" && other.APKs != "" {
		return b.APKs != other.APKs
	}
	isReinstalled := b.Serial == other.Serial && conflict(b.InstalledAt, other.InstalledAt)
	return isReinstalled || conflict(b.VersionName, other.VersionName) || conflict(b.VersionCode, other.VersionCode)
}

// String describes the build as far as it is known.
func (b Build) String() string {
	version := strings.TrimSpace(prose.After("version ", b.VersionName) + prose.After(" code ", b.VersionCode))
	mark := prose.After("installed ", b.InstalledAt)
	if strings.Contains(b.APKs, " ") {
		mark = "APKs " + ShortDigest(b.APKs)
	} else if b.APKs != "" {
		mark = fmt.Sprintf("APK %.8s", b.APKs)
	}
	return cmp.Or(strings.TrimSpace(version+prose.After(" ", mark)), "an unknown build")
}

// Identity gives all that the entry and its job's plan say of the run, but for its Scenario: which
// labels name one depends on the runs beside it.
func (c *Capture) Identity() Identity {
	id := Identity{
		Model: c.Device.Model, Board: BoardOf(c.Device.Fingerprint), Android: AndroidOf(c.Device.APILevel),
		App: AppOf(c.AppNames()), Window: c.Window.String(),
	}
	if len(c.Metrics) == 0 {
		id.Window = "" // nothing was measured
	}
	if c.Launch != nil {
		id.Launch = string(c.Launch.Requested)
	}
	if len(c.Apps) > 0 {
		id.learnApp(c.Apps[0], c.Device.Serial)
	}
	if c.Plan != nil {
		id.learnPlan(c.Plan)
	}
	return id
}

func (id *Identity) learnApp(app probe.App, serial string) {
	id.Compilation = app.Compilation
	id.Build = Build{
		APKs: strings.Join(app.APKs, " "), VersionName: app.VersionName, InstalledAt: app.InstalledAt, Serial: serial,
	}
	if app.VersionCode != nil {
		id.Build.VersionCode = strconv.FormatInt(*app.VersionCode, 10)
	}
	if app.Debuggable != nil {
		id.Kind = KindOf(*app.Debuggable)
	}
}

func (id *Identity) learnPlan(plan *Plan) {
	planned := Identity{App: AppOf(plan.Apps), Steps: "--scroll " + strconv.Itoa(plan.Scroll), Config: plan.Config}
	// Whoever names the scenario vouches that their commands do the same.
	if plan.Labels[ScenarioLabel] == "" {
		planned.Command = cmp.Or(plan.Command, "no command") + prose.After(" after --activity ", plan.Activity)
	}
	for _, f := range plan.unknown {
		*planned.Fact(f) = ""
	}
	id.Learn(&planned)
	id.Build.APKs = cmp.Or(strings.Join(plan.APKs, " "), id.Build.APKs)
}

// AppOf names the app that some names of processes stand for: the first, which is the one that a
// capture launches and installs, and then the others in order.
func AppOf(names []string) string {
	var packages []string
	for _, name := range names {
		if name, isPackage := probe.PackageOf(name); isPackage && !slices.Contains(packages, name) {
			packages = append(packages, name)
		}
	}
	if len(packages) == 0 { // native processes, or patterns
		return strings.Join(names, " and ")
	}
	slices.Sort(packages[1:])
	return strings.Join(packages, " and ")
}

// AndroidOf names an API level, of which 0 is unknown.
func AndroidOf(level int) string {
	if level <= 0 {
		return ""
	}
	return "API " + strconv.Itoa(level)
}

// KindOf names a kind of build.
func KindOf(isDebuggable bool) string {
	if isDebuggable {
		return "debuggable"
	}
	return "release"
}

// BoardOf takes the hardware's code name from brand/product/device:release/id/number:type/keys. Some
// releases record an error message in a fingerprint's place, which gives "".
func BoardOf(fingerprint string) string {
	hardware, _, _ := strings.Cut(fingerprint, ":")
	if parts := strings.Split(hardware, "/"); len(parts) == 3 {
		return parts[2]
	}
	return ""
}
