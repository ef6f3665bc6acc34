// Package version names this build.
package version

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// String returns the release's version, or else the one that the Go toolchain recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
