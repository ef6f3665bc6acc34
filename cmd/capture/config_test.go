package main

import (
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

func TestConfigPrintsWhatItReadsBack(t *testing.T) {
	printed := runCapture(t, "config", "-p", "cpu,memory", "-a", "com.example", "-e", "irq/*,camera", "-t", "1.5m", "-b", "1.5 GiB").
		expect(t, exitOK, "duration_ms: 90000", "size_kb: 1572864", `"irq/*"`, `atrace_categories: "camera"`, "MEMINFO_MEM_FREE").stdout
	if again := runCaptureWithInput(t, printed, "config", "-c", "-").expect(t, exitOK); again.stdout != printed || again.stderr != "" {
		t.Errorf("read back as\n%s\n%s", again.stdout, again.stderr)
	}
}

func TestConfigFitsToALevel(t *testing.T) {
	runCapture(t, "config", "-p", "callstacks", "-a", "com.example", "--sdk", "30").
		expect(t, exitOK, "sampling_frequency: 100", "warning: left out data source android.surfaceflinger.frametimeline")
}

func TestBadConfigFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"such as 500ms, 10s":       {"-t", "10"},
		"must be above zero":       {"-t", "0s"},
		"7 days":                   {"-t", "200h"},
		`"64" is not a size`:       {"-b", "64"},
		`"-1mb" is not a size`:     {"-b", "-1mb"},
		"under 4 GB":               {"-b", "1e30gb"},
		"did you mean memory?":     {"-p", "memroy"},
		"heap-dump profiles one":   {"-p", "heap-dump"},
		"--app is empty":           {"-a", ""},
		"cannot read the config":   {"-c", "missing.pbtx"},
		"stdin is empty":           {"-c", "-"},
		"is not a folder":          {"--preset-dir", "missing"},
		"a preset goes after":      {"cpu"},
		"not a package or process": {"-a", "$(reboot)"},
	} {
		runCapture(t, append([]string{"config"}, args...)...).expect(t, exitUsage, want)
	}
}

func TestPresetsAreListed(t *testing.T) {
	dir := t.TempDir()
	runCapture(t, "presets", "--preset-dir", dir).expect(t, exitOK, "native-heap  needs --app", dir)
	var document presetsDocument
	if err := json.Unmarshal([]byte(runCapture(t, "presets", "--json", "--preset-dir", dir).stdout), &document); err != nil {
		t.Fatal(err)
	}
	if document.SchemaVersion != 1 || len(document.Presets) != 17 || !document.Presets[0].Default {
		t.Errorf("got %+v", document)
	}
}
