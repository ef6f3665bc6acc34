package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/device/link"
)

// ProfileableLine is what lets the shell profile a release build.
const ProfileableLine = `<profileable android:shell="true"/>`

// Profileable has the packages as traced_perf sees them, by name. One that is absent is unknown.
type Profileable map[string]trace.Package

// AskProfileable records the list of packages for a moment, since no command prints that flag. Only a user build
// heeds it, and only one that can sample is asked. It returns nil if the device does not answer promptly.
func (p Properties) AskProfileable(ctx context.Context, device *adb.Device, apps []string) Profileable {
	if p["ro.build.type"] != "user" || p.APILevel() < 30 {
		return nil
	}
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var filter string
	for _, app := range apps {
		name, _ := PackageOf(app)
		filter += fmt.Sprintf("package_name_filter: %q ", name)
	}
	config := `buffers { size_kb: 1024 } duration_ms: 1 ` +
		`data_sources { config { name: "android.packages_list" packages_list_config { ` + filter + `} } }`
	shell := &link.Link{Device: device}
	defer shell.Close()
	output, err := shell.RunOnce(ctx, patience, "echo "+adb.Quote(config)+" | perfetto --txt -c - -o - 2>/dev/null")
	if err != nil {
		return nil
	}
	listed, err := ingest.Read(ctx, strings.NewReader(output.Text), ingest.Options{FactsOnly: true})
	if err != nil {
		return nil
	}
	packages := Profileable{}
	for _, p := range listed.Packages {
		packages[p.Name] = p
	}
	return packages
}

// Refusal says why a user build would not let an app be profiled, or is "" if it would or that is unknown.
func (p Profileable) Refusal(app string) string {
	name, isPackage := PackageOf(app)
	switch found, isKnown := p[name]; {
	case !isPackage, isKnown && !trace.IsAppUID(found.UID):
		return "only a userdebug build lets a process of the system be profiled."
	case isKnown && !found.Profileable && !found.Debuggable:
		return "it is not profileable. To allow them, add this inside <application> in its manifest:\n  " + ProfileableLine
	}
	return ""
}
