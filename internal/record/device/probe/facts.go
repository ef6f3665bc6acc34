// Package probe asks a device what it is, what it can trace, and what state it is in.
package probe

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/pb"
)

// Shell runs a script on a device.
type Shell interface {
	Run(ctx context.Context, script string) (adb.Output, error)
}

// section separates the answers of one script.
const section = "--capture-section--"

// factsScript asks everything in one round trip. The service's state is binary, so it goes straight
// out while the rest gathers in a variable.
const factsScript = `perfetto --query-raw 2>/dev/null &
text=$(exec 2>/dev/null; getprop; echo $section; atrace --list_categories; echo $section; exec ` + spaceScript + `)
wait $!; echo "$section
$text
$section
$USER_ID"`

// Facts is what a device says of itself. A nil or negative field is unknown.
type Facts struct {
	Properties
	// ServiceState is the output of perfetto --query-raw.
	ServiceState []byte
	FreeBytes    int64
	Categories   []string
	// Packages are known only after ListPackages.
	Packages []string
	// UID is the shell's user: 2000, or 0 after `adb root`.
	UID int
}

// Ask gathers the facts.
func Ask(ctx context.Context, sh Shell) (*Facts, error) {
	output, err := sh.Run(ctx, "section="+section+"\n"+factsScript)
	if err != nil {
		return nil, err
	}
	parts := sections(output.Text, 5)
	facts := &Facts{Properties: parseProperties(parts[1]), FreeBytes: parseFreeBytes(parts[3])}
	if facts.APILevel() == 0 {
		return nil, fmt.Errorf("the device does not give its API level, so it is not Android or has not booted; it said: %.200s", parts[1])
	}
	if facts.APILevel() >= 30 && parts[0] != "" && proto.Unmarshal([]byte(parts[0]), &pb.TracingServiceState{}) == nil {
		facts.ServiceState = []byte(parts[0])
	}
	facts.UID, _ = strconv.Atoi(strings.TrimSpace(parts[4]))
	for line := range strings.Lines(parts[2]) {
		if name, _, ok := strings.Cut(line, " - "); ok {
			facts.Categories = append(facts.Categories, strings.TrimSpace(name))
		}
	}
	return facts, nil
}

const spaceScript = `stat -f -c '%a %S %b' /data/local/tmp`

// AskFreeBytes returns the room on the device's data partition, or -1 if that cannot be had.
func AskFreeBytes(ctx context.Context, sh Shell) int64 {
	output, _ := sh.Run(ctx, spaceScript) // no answer parses as unknown
	return parseFreeBytes(output.Text)
}

func parseFreeBytes(text string) int64 {
	var available, blockSize, blocks int64
	if n, _ := fmt.Sscan(text, &available, &blockSize, &blocks); n < 3 || blocks == 0 {
		return -1
	}
	return available * blockSize
}

// sections splits a script's answers, and pads them to count.
func sections(text string, count int) []string {
	parts := strings.Split(strings.TrimSuffix(text, "\n")+"\n", section+"\n")
	return append(parts, make([]string, max(0, count-len(parts)))...)
}

// Properties are a device's system properties.
type Properties map[string]string

func parseProperties(text string) Properties {
	properties := Properties{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "]: ["); ok {
			properties[strings.TrimPrefix(name, "[")] = strings.TrimSuffix(value, "]")
		}
	}
	return properties
}

// APILevel is 0 if unknown.
func (p Properties) APILevel() int {
	level, _ := strconv.Atoi(p["ro.build.version.sdk"])
	return level
}

// Model is the device's marketing name.
func (p Properties) Model() string { return p["ro.product.model"] }

// Fingerprint identifies the system's build.
func (p Properties) Fingerprint() string { return p["ro.build.fingerprint"] }

// IsSimulated reports whether a fingerprint is that of a simulated device.
func IsSimulated(fingerprint string) bool { return strings.HasPrefix(fingerprint, "capture/simulator") }

// ABI is the device's main instruction set, such as arm64-v8a.
func (p Properties) ABI() string { return p["ro.product.cpu.abi"] }

// DebugBuild reports a userdebug or eng build, on which every app can be profiled.
func (p Properties) DebugBuild() bool {
	return p["ro.build.type"] == "userdebug" || p["ro.build.type"] == "eng"
}

// Emulator reports the Android emulator or Cuttlefish.
func (p Properties) Emulator() bool {
	return p["ro.kernel.qemu"] == "1" || p["ro.boot.qemu"] == "1" || strings.HasPrefix(p["ro.hardware"], "cutf")
}

// TracedRunning reports whether init runs the tracing service.
func (p Properties) TracedRunning() bool { return p["init.svc.traced"] == "running" }

// CanSampleStacks reports whether the kernel lets traced_perf sample, which API 30 to 35 announce.
func (p Properties) CanSampleStacks() bool {
	return p.APILevel() >= 36 || p["sys.init.perf_lsm_hooks"] == "1"
}

// Identity tells devices apart.
type Identity struct {
	Properties
	// Key is the same for every connection to one phone. It is empty if that cannot be known.
	Key string
}

// Identify asks a device who it is.
func Identify(ctx context.Context, sh Shell) (Identity, error) {
	output, err := sh.Run(ctx, "getprop; echo "+section+"; boot=; read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id; echo $boot")
	if err != nil {
		return Identity{}, err
	}
	parts := sections(output.Text, 2)
	identity := Identity{Properties: parseProperties(parts[0])}
	// Cheap phones share serial numbers, and emulators from one snapshot share even the boot id.
	if boot := strings.TrimSpace(parts[1]); boot != "" && !identity.Emulator() {
		identity.Key = identity.Properties["ro.serialno"] + "/" + boot
	}
	return identity, nil
}

// ModelMatches reports whether a model fits a pattern such as "Pixel*". adb lists "Pixel 6" as
// Pixel_6, and users copy either.
func ModelMatches(pattern, model string) bool {
	fold := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "_", " ")) }
	matched, _ := path.Match(fold(pattern), fold(model))
	return matched || fold(pattern) == fold(model)
}
