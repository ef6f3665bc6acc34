package analysis_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestChoosingTheApp(t *testing.T) {
	const runner = "com.example.test"
	tests := map[string]struct {
		configured, requested []string
		launches              bool
		want                  string
	}{
		"requested":                {[]string{runner}, []string{scene.App}, false, "[com.example] requested, pids [100 300], others []"},
		"configured":               {[]string{runner}, nil, true, "[com.example.test] config, pids [200], others [com.example]"},
		"configured and launched":  {[]string{runner, scene.App}, nil, true, "[com.example] config, pids [100 300], others [com.example.test]"},
		"configured but not there": {[]string{"com.gone"}, nil, true, "[com.example] startup, pids [100 300], others []"},
		"wildcard":                 {[]string{"*"}, nil, false, "none"},
	}
	for name, test := range tests {
		s := scene.New(34)
		s.Config(tracegen.ConfigOf([]string{"linux.ftrace"}, test.configured...))
		s.Process(200, runner)
		s.Process(300, scene.App+":sync")
		if test.launches {
			s.ColdStart(34)
		}
		got := "none"
		if chosen := s.Analyze(t, test.requested...).App; chosen != nil {
			var pids []int
			for _, process := range chosen.Processes {
				pids = append(pids, process.Pid)
			}
			got = fmt.Sprintf("%v %s, pids %v, others %v", chosen.Names, chosen.Source, pids, chosen.Others)
		}
		scene.Equal(t, name, got, test.want)
	}
}

func TestAnAppThatIsNotInTheTraceMeasuresNothing(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	r := s.Analyze(t, "com.exampel")
	scene.WantUnmeasured(t, r, "startup.duration_ms", "frames.jank_pct", "cpu.app_ms", "binder.count", "contention.monitor_ms", "slices.long_count", "lifecycle.death_count")
}
