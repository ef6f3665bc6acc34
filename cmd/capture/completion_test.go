package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

func TestCompletionOffers(t *testing.T) {
	for line, want := range map[string]string{
		"ana":                           "analyze",
		"--serial x ana":                "analyze",
		"--no-an":                       "--no-analyze",
		"query t.pb --for":              "--format",
		"query --format ":               "table csv json",
		"profile --format f":            "folded flamegraph",
		"-p cpu,fr":                     "cpu,frames",
		"--preset=gp":                   "--preset=gpu",
		"--preset = gp":                 "gpu",
		"--launch =":                    "cold warm hot",
		"fetch ":                        "trace_processor tracebox",
		"fetch tracebox --platform mac": "mac-amd64 mac-arm64",
		"analyze ":                      "",
		"-o ":                           "",
		"-- ana":                        "",
		"__":                            "",
	} {
		words := strings.Split(line, " ")
		last := len(words) - 1
		var got []string
		for offer := range strings.Lines(runCapture(t, append([]string{"__complete", "=" + words[last]}, words[:last]...)...).expect(t, exitOK).stdout) {
			word, _, _ := strings.Cut(offer, "\t")
			got = append(got, word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("capture %s<Tab> offers %q, want %q", line, got, want)
		}
	}
	runCapture(t, "completion", "csh").expect(t, exitUsage, "bash, zsh, fish or powershell")
}

func TestOfferedValuesAreThoseOfTheHelp(t *testing.T) {
	for command, flags := range map[string][]string{"query": {"format", "engine"}, "compare": {"format"}, "record": {"launch"}} {
		help := runCapture(t, command, "--help")
		for _, flag := range flags {
			offers := runCapture(t, "__complete", "=", command, "--"+flag).expect(t, exitOK, "\t")
			help.expect(t, exitOK, strings.Fields(offers.stdout)...)
		}
	}
}

// Each shell runs its script against a stand-in for capture, which offers its own arguments.
func TestCompletionScripts(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `source ./script; COMP_WORDS=(capture query -s "") COMP_CWORD=3; _capture; echo "${COMPREPLY[@]}"`,
		"fish": `source ./script; complete -C 'capture query -s ' | cut -f1`,
		"zsh": `compdef() { :; }; _describe() { echo ${offers%:*}; }; source ./script
			words=(capture query -s "") CURRENT=4 PREFIX=; _capture`,
	} {
		t.Run(shell, func(t *testing.T) {
			program, dir := testenv.Program(t, shell), t.TempDir()
			for name, text := range map[string]string{
				"script":  runCapture(t, "completion", shell).expect(t, exitOK).stdout,
				"capture": "#!/bin/sh\nprintf '%s+%s+%s+%s\\tdescription\\n' \"$@\"\n",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			cmd := exec.Command(program, "-c", script)
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}
			if output, err := cmd.CombinedOutput(); err != nil || string(output) != "__complete+=+query+-s\n" {
				t.Errorf("got %q, %v", output, err)
			}
		})
	}
}
