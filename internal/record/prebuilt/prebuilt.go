// Package prebuilt keeps Perfetto's prebuilt programs in the user's cache folder.
// Only Fetch uses the network.
package prebuilt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Tool is one of Perfetto's programs.
type Tool string

// The tools.
const (
	TraceProcessor Tool = "trace_processor" // runs on the host
	Tracebox       Tool = "tracebox"        // runs on a device
)

// Platform is Perfetto's name for a system and a processor, such as linux-amd64.
type Platform string

// HostPlatform returns this machine's platform.
func HostPlatform() Platform {
	switch runtime.GOOS {
	case "darwin":
		return Platform("mac-" + runtime.GOARCH)
	case "windows": // on Arm too, by emulation
		return "windows-amd64"
	}
	return Platform(runtime.GOOS + "-" + runtime.GOARCH)
}

// AndroidPlatform returns the platform of a device with that ro.product.cpu.abi.
func AndroidPlatform(abi string) (Platform, error) {
	platforms := map[string]Platform{"armeabi-v7a": "android-arm", "arm64-v8a": "android-arm64", "x86": "android-x86", "x86_64": "android-x64"}
	if platform, known := platforms[abi]; known {
		return platform, nil
	}
	return "", fmt.Errorf("Perfetto has no prebuilt tracebox for the ABI %q", abi) //nolint:staticcheck // a name
}

// Platforms lists the platforms that a tool is built for.
func Platforms(tool Tool) []Platform {
	var platforms []Platform
	for _, p := range pins() {
		if p.tool == tool {
			platforms = append(platforms, p.platform)
		}
	}
	return platforms
}

func findPin(tool Tool, platform Platform) (pin, error) {
	all := pins()
	if i := slices.IndexFunc(all, func(p pin) bool { return p.tool == tool && p.platform == platform }); i >= 0 {
		return all[i], nil
	}
	return pin{}, &InputError{fmt.Errorf("there is no prebuilt %s for %q; there is one for each of %s", tool, platform, strings.Trim(fmt.Sprint(Platforms(tool)), "[]"))}
}

// location returns the file's path under a mirror, and under the cache.
func (p pin) location() string {
	name := string(p.tool)
	if p.tool == TraceProcessor {
		name += "_shell"
	}
	if strings.HasPrefix(string(p.platform), "windows") {
		name += ".exe"
	}
	return Version + "/" + string(p.platform) + "/" + name
}

func (p pin) cachePath() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder for %s: %w", p.tool, err)
	}
	return filepath.Join(cache, "capture", filepath.FromSlash(p.location())), nil
}

// Find returns the path of a tool that was fetched before, or else of the trace_processor on PATH.
func Find(tool Tool, platform Platform) (string, error) {
	if path, err := (pin{tool: tool, platform: platform}).cachePath(); err == nil {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, nil
		}
	}
	if tool == Tracebox {
		return "", fmt.Errorf("tracebox for %s is not on this machine; run: capture fetch tracebox", platform)
	}
	for _, name := range []string{"trace_processor_shell", "trace_processor"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither fetched nor on PATH; run: capture fetch %[1]s", tool)
}

// InputError is a fault in what the user asked for or gave, rather than in the network or the disk.
type InputError struct{ error }

func (e *InputError) Unwrap() error { return e.error }
