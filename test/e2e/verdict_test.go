package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These tests make the real kernel and the real service lose data, and check that the verdict says so.

func (s *station) captureWithConfig(config string, args ...string) *process {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, "config.pbtx"), []byte(config), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return s.capture(append([]string{"-c", "config.pbtx", "-o", "trace.pb", "--no-analyze", "--strict"}, args...)...)
}

// floodMarkers writes several hundred kilobytes of trace events.
const floodMarkers = `long=0123456789; long=$long$long$long$long$long; long=$long$long$long$long; i=0
	while [ $((i += 1)) -le 3000 ]; do echo "I|$$|$long"; done >/sys/kernel/tracing/trace_marker`

func ftraceConfig(buffer, ftrace string) string {
	return `buffers { ` + buffer + ` } data_sources { config { name: "linux.ftrace" ftrace_config {
		ftrace_events: "sched/sched_switch" ftrace_events: "ftrace/print" ` + ftrace + ` } } }`
}

func TestRealLossIsReported(t *testing.T) {
	for _, c := range []struct{ name, config, want string }{
		{"kernel overrun", ftraceConfig("size_kb: 8192", "buffer_size_kb: 8 drain_period_ms: 5000 drain_buffer_percent: 0"), "ftrace buffer overran"},
		{"full buffer", ftraceConfig("size_kb: 128 fill_policy: DISCARD", ""), "filled up"},
		{"wrapped ring", ftraceConfig("size_kb: 128 fill_policy: RING_BUFFER", ""), "wrapped around"},
		{"streaming overrun", ftraceConfig("size_kb: 128", "") + " write_into_file: true file_write_period_ms: 60000", "leaving gaps"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStation(t, 34)
			p := s.captureWithConfig(c.config).await("Recording")
			s.Shell(t, floodMarkers)
			p.signal(os.Interrupt).expect(3, "Saved", c.want)
		})
	}
}

func TestAFileThatReachesItsLimitIsIncomplete(t *testing.T) {
	s := newStation(t, 34)
	p := s.captureWithConfig(ftraceConfig("size_kb: 8192", "") + " write_into_file: true file_write_period_ms: 200 max_file_size_bytes: 200000").await("Recording")
	s.Shell(t, floodMarkers+" 2>/dev/null; true") // the limit ends tracing, and any later write fails
	p.expect(3, "reached its limit")
}

func TestBusyFtraceIsNamedAsTheCause(t *testing.T) {
	s := newStation(t, 34)
	s.Shell(t, "cd /sys/kernel/tracing; echo schedule >set_ftrace_filter; echo function >current_tracer")
	defer s.Shell(t, "echo nop >/sys/kernel/tracing/current_tracer")
	s.capture("-p", "cpu", "-t", "1s", "-o", "trace.pb", "--no-analyze").expect(3, "another tracer")
}

func TestACrashOfTracedProbesIsNoticed(t *testing.T) {
	s := newStation(t, 34)
	s.StartApp(t, "com.example")
	p := s.capture("-p", "cpu", "-e", "ftrace/print", "-o", "trace.pb", "--no-analyze", "--strict").await("Recording")
	s.Shell(t, floodMarkers+"; sleep 2; kill -9 $(pidof traced_probes); sleep 2")
	// Tracing stays on after a crash, until the next traced_probes has taken it over.
	defer s.Shell(t, "trap '' HUP; traced_probes --cleanup-after-crash; traced_probes </dev/null >/dev/null 2>&1 & sleep 2")
	p.signal(os.Interrupt).expect(3, "traced_probes probably crashed")
}

func TestAStreamedTraceIsWhole(t *testing.T) {
	s := newStation(t, 34)
	s.StartApp(t, "com.example")
	config := ftraceConfig("size_kb: 8192", "") + " write_into_file: true file_write_period_ms: 200 flush_period_ms: 300"
	p := s.captureWithConfig(config).await("Recording")
	s.Shell(t, floodMarkers+"; sleep 3")
	p.signal(os.Interrupt).expect(0)
	if got := s.count("trace.pb", "SELECT COUNT(*) FROM slice WHERE name GLOB '0123456789*'"); got != 3000 {
		t.Errorf("the trace has %d of 3000 markers", got)
	}
}

func TestAHoleInTheMiddleIsNamed(t *testing.T) {
	for want, script := range map[string]string{
		"started again": `kill -9 $(pidof traced_probes); sleep 2; trap '' HUP
			traced_probes --cleanup-after-crash; traced_probes </dev/null >/dev/null 2>&1 &`,
		"switched ftrace off": "cd /sys/kernel/tracing; echo 0 >tracing_on; sleep 3; echo 1 >tracing_on",
	} {
		t.Run(want, func(t *testing.T) {
			s := newStation(t, 34)
			p := s.capture("-p", "cpu", "-e", "ftrace/print", "-o", "trace.pb", "--strict").await("Recording")
			s.Shell(t, floodMarkers+"; sleep 1; "+script+"\nsleep 3")
			if output := p.signal(os.Interrupt).expect(3, "no kernel events or slices from"); !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
				t.Errorf("no %q in:\n%s", want, output)
			}
		})
	}
}
