package probe

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
)

// App is the installed build of a traced package.
type App struct {
	Package     string `json:"package"`
	VersionName string `json:"version_name,omitempty"`
	VersionCode *int64 `json:"version_code,omitempty"`
	Debuggable  *bool  `json:"debuggable,omitempty"`
	// Compilation is ART's compiler filter, such as "speed-profile".
	Compilation string `json:"compilation,omitempty"`
	// InstalledAt is on the device's clock, in its time zone.
	InstalledAt string `json:"installed_at,omitempty"`
	// APKs has the SHA-256 of each installed file, in order of those, if AskBuild read them.
	APKs []string `json:"apks,omitempty"`
}

func parseApp(name, text string) App {
	app := App{Package: name}
	app.VersionName, _ = find(`versionName=(.*)`, text)
	if digits, ok := find(`versionCode=(\d{1,18})`, text); ok {
		code, _ := strconv.ParseInt(digits, 10, 64)
		app.VersionCode = &code
	}
	if flags, ok := find(`\b(?:pkgF|f)lags=\[(.*)\]`, text); ok {
		app.Debuggable = new(strings.Contains(flags, "DEBUGGABLE"))
	}
	app.Compilation, _ = find(`\[status=([^\]]+)\]`, text)
	app.InstalledAt, _ = find(`lastUpdateTime=(.*)`, text)
	return app
}

// AskBuild reads an app's build with the digests of its files. That draws them into the page cache,
// and takes a second for a large app. Android 7 cannot compute them, and then they are absent.
func AskBuild(ctx context.Context, sh *link.Link, name string) (App, error) {
	const patience = 2 * time.Minute
	script := `if command -v dumpsys >/dev/null; then dumpsys package "$app"; echo ` + section + `
pm path "$app" | while read -r line; do sha256sum "${line#package:}" || echo unread; done; fi`
	output, err := sh.RunFor(ctx, patience, "app="+adb.Quote(name)+"\n"+script)
	if err != nil {
		return App{}, err
	}
	parts := sections(output.Text, 2)
	app := parseApp(name, parts[0])
	if !slices.Contains(strings.Fields(parts[1]), "unread") {
		app.APKs = slices.Sorted(slices.Values(regexp.MustCompile(`(?m)^[0-9a-f]{64}\b`).FindAllString(parts[1], -1)))
	}
	return app, nil
}
