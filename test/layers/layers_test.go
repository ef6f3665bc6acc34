// Package layers holds the packages to their layers.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/capture/capture/"

// layer is packages, each with those below its folder, and the other layers that they may import.
type layer struct {
	packages, mayImport string
}

// layers follows the table in docs/architecture.md. Every layer may import itself and base.
var layers = map[string]layer{
	"base": {"verdict internal/atomicfile internal/child internal/datasource internal/grid internal/headroom internal/junit internal/metric internal/pb " +
		"internal/prose internal/r8 internal/safetext internal/series internal/suggest internal/tally internal/units internal/version", ""},
	"config":    {"config presets", ""},
	"device":    {"adb internal/device", ""},
	"model":     {"internal/trace internal/android internal/heap", ""},
	"doc":       {"internal/doc", ""},
	"ingest":    {"internal/ingest", "model"},
	"symbols":   {"internal/symbols", "model"},
	"judge":     {"internal/judge", "model"},
	"recorder":  {"recorder", "config device ingest judge model"},
	"doctor":    {"internal/doctor", "device recorder"},
	"results":   {"internal/results", "config device"},
	"profile":   {"internal/profile", "ingest judge model"},
	"query":     {"internal/query", "ingest model"},
	"analysis":  {"internal/analysis", "doc ingest judge model profile"},
	"topics":    {"internal/topics", "analysis doc judge model profile"},
	"report":    {"internal/report", "analysis doc judge model"},
	"viewer":    {"internal/viewer internal/prebuilt", "analysis model"},
	"farm":      {"internal/farm", "analysis config device ingest model recorder results"},
	"compare":   {"internal/compare", "analysis config device doc ingest judge model results topics"},
	"trend":     {"internal/trend", "compare doc results"},
	"analyze":   {"analyze", "analysis model report symbols topics"},
	"simulator": {"internal/simulator internal/tracegen", ""},
	"examples":  {"examples", "analyze config device recorder"},
	"command": {"cmd", "analysis compare config device doc doctor farm ingest model profile query recorder report results " +
		"simulator symbols topics trend viewer"},
	"tests": {"internal/testkit test tools", "analysis device ingest model simulator topics"},
}

func layerOf(pkg string) string {
	for name, l := range layers {
		if slices.ContainsFunc(strings.Fields(l.packages), func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") }) {
			return name
		}
	}
	return ""
}

// importsOf lists each package's imports within the module, from the given field of go list.
func importsOf(t *testing.T, field string) map[string][]string {
	t.Helper()
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		var own []string
		for _, path := range strings.Fields(line) {
			if name, ok := strings.CutPrefix(path, module); ok {
				own = append(own, name)
			}
		}
		imports[own[0]] = own[1:]
	}
	if len(imports["cmd/capture"]) == 0 && len(imports["analyze"]) == 0 {
		t.Fatalf("go list gave no imports:\n%s", listed)
	}
	return imports
}

func TestPackagesImportOnlyTheLayersBelowThem(t *testing.T) {
	for pkg, imports := range importsOf(t, "Imports") {
		own := layerOf(pkg)
		if own == "" {
			t.Errorf("%s is in no layer", pkg)
		}
		allowed := append(strings.Fields(layers[own].mayImport), own, "base")
		for _, imported := range imports {
			switch {
			case !slices.Contains(allowed, layerOf(imported)):
				t.Errorf("%s (%s) imports %s (%s)", pkg, own, imported, layerOf(imported))
			case own == "topics" && pkg != "internal/topics" && layerOf(imported) == own:
				t.Errorf("%s imports another topic, %s; move what they share below internal/analysis", pkg, imported)
			case own == "model" && imported == "internal/pb":
				t.Errorf("%s knows Perfetto's messages", pkg)
			}
		}
	}
}

func TestExamplesImportNothingInternal(t *testing.T) {
	examples := importsOf(t, "XTestImports")
	for _, imported := range slices.Concat(examples["analyze"], examples["verdict"], importsOf(t, "Imports")["examples/lab"]) {
		if strings.HasPrefix(imported, "internal/") {
			t.Errorf("an example imports %s, which a lab's program cannot", imported)
		}
	}
}
