package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
)

func TestComposeShakesHandsWithTheApp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		libraries         int
		flags, sent, said string
	}{
		"running":    {2, "", "ENABLE_TRACING", ""},
		"cold":       {2, "--launch cold --runs 2 --warmup 0 --cooldown 0s", "ENABLE_TRACING_COLD_START ENABLE_TRACING_COLD_START DISABLE_TRACING_COLD_START", ""},
		"no library": {0, "", "ENABLE_TRACING", "add the dependency androidx.compose.runtime:runtime-tracing"},
		"no binary":  {1, "", "ENABLE_TRACING", "add the dependency androidx.tracing:tracing-perfetto-binary:1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, simulator.DeviceSpec{Packages: []simulator.Package{{Name: "com.example", ComposeTracing: c.libraries}}})
			done := d.run(append(strings.Fields("-p compose,cpu -a com.example -t 200ms "+c.flags), "-o", d.path("out")+"/")...).expect(t, exitOK, c.said)
			sent := regexp.MustCompile(`\w+_TRACING\w*`).FindAllString(strings.Join(d.Phone().Started(), "\n"), -1)
			if strings.Join(sent, " ") != c.sent || c.said == "" && strings.Contains(done.stderr, "will not name") {
				t.Errorf("sent %v, and said:\n%s", sent, done.stderr)
			}
		})
	}
	runCapture(t, "--demo", "-p", "compose").expect(t, exitUsage, "name one with --app")
}
