package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/suggest"
)

// PackageOf returns the package that a process name such as "com.example:remote" belongs to, or
// false for a pattern or a native process, which no package stands behind.
func PackageOf(app string) (string, bool) {
	name, _, _ := strings.Cut(app, ":")
	return name, strings.Contains(name, ".") && !strings.ContainsAny(name, "*/@")
}

// ListPackages fills in Packages, which is slow. With Samsung's Secure Folder, pm throws unless it is given a user.
func (f *Facts) ListPackages(ctx context.Context, sh Shell) error {
	output, err := sh.Run(ctx, "pm list packages || pm list packages --user 0")
	for line := range strings.Lines(output.Text) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "package:"); ok {
			f.Packages = append(f.Packages, name)
		}
	}
	return err
}

// CheckInstalled returns an error, with the nearest name, if the device is known to lack the app.
func (f *Facts) CheckInstalled(app string) error {
	name, isPackage := PackageOf(app)
	if f.Packages == nil || slices.Contains(f.Packages, name) || strings.Contains(name, "*") {
		return nil
	}
	nearest, found := suggest.Nearest(name, f.Packages)
	switch {
	case found && (isPackage || strings.HasSuffix(nearest, "."+name)):
		return fmt.Errorf("%s is not installed; did you mean %s?", name, nearest)
	case isPackage:
		return fmt.Errorf("%s is not installed; `adb shell pm list packages` shows what is", name)
	}
	return nil
}
