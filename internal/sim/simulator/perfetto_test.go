package simulator

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
)

func TestFlagsArriveWithTheirAPILevel(t *testing.T) {
	startDevice(t, DeviceSpec{SDK: 27}).expect("perfetto", 127, "not found")
	for flag, since := range map[string]int{"--txt": 29, "--query-raw": 30, "--version": 31, "--background-wait": 33, "--clone 1": 34, "--clone-by-name a": 36} {
		for sdk, refused := range map[int]bool{since - 1: true, since: false} {
			if output, _ := startDevice(t, DeviceSpec{SDK: sdk}).Shell("perfetto " + flag); strings.Contains(output, "unrecognized option") != refused {
				t.Errorf("%s on %d prints %q", flag, sdk, output)
			}
		}
	}
}

func TestTheFileIsEmptyUntilPerfettoExits(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	pid := d.expect(d.perfetto(schedText, "--background-wait"), 0)
	d.expect("cat /sys/kernel/tracing/tracing_on /proc/"+pid+"/cmdline; stat -c ' %s %a' "+traceFile, 0, "1\nperfetto\x00-c", " 0 600")
	d.stop(d.Sessions()[0].PID)
	var echoed pb.TraceConfig
	loaded := d.load(traceFile)
	if err := proto.Unmarshal(loaded.Config, &echoed); err != nil || !proto.Equal(&echoed, d.Sessions()[0].Config) || !loaded.Simulated || loaded.Sched.Len() == 0 {
		t.Errorf("config %v, %v; simulated: %v; %d sched rows", &echoed, err, loaded.Simulated, loaded.Sched.Len())
	}
	d.expect("cat /sys/kernel/tracing/tracing_on; logcat -d -s perfetto --pid="+pid, 0, "0\n", "Wrote ")
}

func TestWhatKillsPerfettoLosesTheTrace(t *testing.T) {
	for name, c := range map[string]struct {
		spec          DeviceSpec
		flags, signal string
	}{
		"the same signal twice":      {DeviceSpec{StopDelay: time.Hour}, "--background-wait", "kill $p; kill $p"},
		"a hang-up":                  {DeviceSpec{}, "--background-wait", "kill -HUP $p"},
		"a signal just after launch": {DeviceSpec{StartDelay: time.Hour}, "--background", "kill $p"},
	} {
		d := startDevice(t, c.spec)
		d.expect("p=$("+d.perfetto(schedText, c.flags)+"); "+c.signal+"; [ -d /proc/$p ]", 1)
		if d.size(traceFile) != 0 {
			t.Errorf("after %s there is a trace", name)
		}
	}
}

func TestATerminalTakesAnOldBackgroundPerfettoWithIt(t *testing.T) {
	for _, c := range []struct {
		sdk      int
		service  string
		survives bool
	}{{33, "shell:", false}, {33, "exec:", false}, {33, "shell:trap '' HUP; ", true}, {33, "shell,v2,raw:", true}, {34, "shell:", true}} {
		d := startDevice(t, DeviceSpec{SDK: c.sdk, StartDelay: time.Hour})
		ask(t, d.server, anyDevice, c.service+d.perfetto(schedText, "--background"))
		if _, status := d.Shell("pidof perfetto"); (status == 0) != c.survives {
			t.Errorf("%+v: pidof exits with %d", c, status)
		}
	}
}

func TestARejectedSessionExitsWithZero(t *testing.T) {
	const triggered = `trigger_config { trigger_mode: STOP_TRACING trigger_timeout_ms: 9 } `
	for config, want := range map[string]string{
		schedText + `unique_session_name: "other"`:                           "unique session name (other) already exists",
		schedText + `data_sources { config { name: "a" target_buffer: 1 } }`: "out of bounds target_buffer",
		schedText + triggered + `duration_ms: 5`:                             "must not be set for traces with triggers",
		schedText + triggered + `write_into_file: true`:                      "together is unsupported",
		`buffers { size_kb: 4000000 }`:                                       "Failed to allocate",
	} {
		d := startDevice(t, DeviceSpec{})
		if _, err := d.StartForeignSession("other"); err != nil {
			t.Fatal(err)
		}
		d.expect(d.perfetto(config, "--background-wait"), 0)
		d.expect("logcat -d -s perfetto; [ -e "+traceFile+" ]", 1, "Service error: ", want)
	}

	d := startDevice(t, DeviceSpec{SDK: 30})
	for i := range maxSessions + 1 {
		if _, err := d.StartForeignSession(fmt.Sprint("other", i)); (err != nil) != (i == maxSessions) {
			t.Fatalf("session %d: %v", i, err)
		}
	}
	if output := d.expect(d.perfetto(schedText, "; [ -e "+traceFile+" ]"), 0); output != "" {
		t.Errorf("API 30 explains: %s", output)
	}
}

func TestTextErrors(t *testing.T) {
	d := startDevice(t, DeviceSpec{SDK: 30})
	parse := func(text string, status int, texts ...string) {
		t.Helper()
		d.expect("echo '"+text+"' | perfetto --txt -c - -o "+traceFile, status, texts...)
	}
	// The first two are as the rig's perfetto prints them.
	parse("buffers { size_kb: 100 }\ndata_sources { config {\n # foo\n  foo: 1 name: \"x\" } }\nbar: 2", 1,
		"-:4:3 error: No field named \"foo\" in proto DataSourceConfig\n  foo: 1 name: \"x\" } }\n  ^~~\n-:5:1 error: No field named \"bar\"", "bailing out")
	parse("buffers { fill_policy: NOPE }", 1, "error: Unexpected value 'NOPE' for enum field fill_policy in proto BufferConfig")
	parse(`activate_triggers: ["a"]`, 1, "Unexpected character '['")
	parse("bugreport_score: 1", 1, `No field named "bugreport_score"`)
	parse("buffers {", 1, "bailing out")
	parse("", 1, "The TraceConfig is empty")
	parse(schedText+"duration_ms: 1 notify_traceur: false", 0, "Wrote")
}

func TestSELinux(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	pid := d.record(schedText)
	for _, script := range []string{
		fmt.Sprint("kill -0 ", pid), fmt.Sprint("kill -9 ", pid), "echo >" + tracesFolder + "/new", "mv " + traceFile + " " + traceFile + "2",
		"perfetto -c " + tmpFolder + "/config -o " + traceFile, "cat " + tmpFolder + "/config | perfetto -c - -o " + tmpFolder + "/t",
	} {
		d.expect(script, 1, "Permission denied")
	}
	d.expect("perfetto -c - -o "+traceFile+" <"+tmpFolder+"/config", 1, "The TraceConfig is empty")
	d.expect("kill 1", 1, "not permitted")
	d.expect("setprop vendor.trace 1", 1, "Failed to set property")
	d.expect("rm "+traceFile, 0)

	root := startDevice(t, DeviceSpec{Root: true})
	root.expect(fmt.Sprintf("kill -0 %d && kill -9 %[1]d && setprop vendor.trace 1 && id -u", root.record(schedText)), 0, "0")
}

func TestAndroid9(t *testing.T) {
	d := startDevice(t, DeviceSpec{SDK: 28, TracedDisabled: true})
	d.expect(d.perfetto(schedText, ""), 1, "Disconnected from the Perfetto traced service")
	d.expect("setprop persist.traced.enable 1; getprop init.svc.traced", 0, "running")
	d.expect(d.perfetto(schedText+"duration_ms: 1", "")+"; cat "+traceFile+" | wc -c", 0)
	conn := dial(t, d.server, anyDevice, "sync:")
	_, _ = conn.Write(appendSized([]byte("RECV"), []byte(traceFile)))
	expectBytes(t, conn, "OKAYFAIL")
	d.expect("rm "+traceFile, 1, "Permission denied")
	if output := d.expect(d.perfetto(schedText, "--background"), 0); output != "" {
		t.Errorf("it prints %q", output)
	}
	d.expect("kill $(pidof perfetto)", 1, "Permission denied")
}

func TestAStreamedFileGrowsAndSurvivesAReboot(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	d.expect("setprop debug.a 1; setprop persist.debug.a 2; am force-stop other", 0)
	bootID := d.expect("cat /proc/sys/kernel/random/boot_id", 0)
	pid := d.record(schedText + "write_into_file: true file_write_period_ms: 100")
	d.await("the first write", func() bool { return d.size(traceFile) > 0 })
	first := d.size(traceFile)
	d.await("the file to grow", func() bool { return d.size(traceFile) > first })
	d.Reboot()
	if loaded := d.load(traceFile); d.alive(pid) || !d.Sessions()[0].Killed || loaded.CutOff || loaded.Loss.FtraceEnded {
		t.Errorf("alive: %v, cut off: %v, has its end: %v", d.alive(pid), loaded.CutOff, loaded.Loss.FtraceEnded)
	}
	if d.Property("debug.a") != "" || d.Property("persist.debug.a") != "2" || d.expect("cat /proc/sys/kernel/random/boot_id", 0) == bootID {
		t.Error("the properties or the boot id are not those of a new boot")
	}
}

func TestAFullFileOrDiskEndsTheSession(t *testing.T) {
	const streaming, room = schedText + "write_into_file: true file_write_period_ms: 100 ", 1500
	for config, spec := range map[string]DeviceSpec{fmt.Sprint(streaming, "max_file_size_bytes: ", room): {}, streaming: {FreeBytes: room}} {
		d := startDevice(t, spec)
		d.awaitExit(d.record(config))
		if size := d.size(traceFile); size == 0 || size > room {
			t.Errorf("%s: %d bytes", config, size)
		}
	}
}

func TestTriggers(t *testing.T) {
	config := func(mode string) string {
		return schedText + "trigger_config { trigger_mode: " + mode + ` trigger_timeout_ms: 60000 triggers { name: "go" stop_delay_ms: 1 } }`
	}
	d := startDevice(t, DeviceSpec{SDK: 35})
	for _, mode := range []string{"START_TRACING", "STOP_TRACING"} {
		pid := d.record(config(mode))
		d.expect("trigger_perfetto other", 0)
		if d.stop(pid); d.size(traceFile) != 0 {
			t.Errorf("%s: there is a trace without the trigger", mode)
		}
		pid = d.record(config(mode))
		d.expect("trigger_perfetto go", 0)
		if d.awaitExit(pid); d.load(traceFile).Sched.Len() == 0 {
			t.Errorf("%s: the trace has no events", mode)
		}
	}
	pid := d.record(config("CLONE_SNAPSHOT"))
	for _, snapshot := range []string{traceFile + ".0", traceFile + ".1"} {
		d.Trigger("go")
		d.await(snapshot, func() bool { return d.size(snapshot) > 0 })
	}
	if d.stop(pid); d.size(traceFile) != 0 {
		t.Error("the session's own file is not empty")
	}
}

func TestQueryAndClone(t *testing.T) {
	query := func(d testDevice) *pb.TracingServiceState {
		output, _ := d.Shell("perfetto --query-raw")
		state := &pb.TracingServiceState{}
		if err := proto.Unmarshal([]byte(output), state); err != nil {
			t.Fatal(err)
		}
		return state
	}
	old := startDevice(t, DeviceSpec{SDK: 30})
	old.record(schedText)
	if state := query(old); state.GetNumSessions() != 1 || len(state.GetTracingSessions()) != 0 || strings.Contains(state.String(), "frametimeline") {
		t.Errorf("API 30 tells %v", state)
	}
	d := startDevice(t, DeviceSpec{SDK: 36})
	pid := d.record(schedText + `unique_session_name: "mine"`)
	for _, flag := range []string{fmt.Sprint("--clone ", query(d).GetTracingSessions()[0].GetId()), "--clone-by-name mine"} {
		d.expect("perfetto "+flag+" -o "+traceFile+"2", 0, "Wrote")
		if !d.alive(pid) || d.load(traceFile+"2").Sched.Len() == 0 {
			t.Errorf("%s stopped the session, or saved no events", flag)
		}
	}
	d.expect("perfetto --clone 77 -o "+traceFile+"3 && ! [ -e "+traceFile+"3 ]", 0, "Tracing session not found")
}

func TestTraceboxWorksWithoutTraced(t *testing.T) {
	d := startDevice(t, DeviceSpec{SDK: 26})
	d.perfetto(schedText+"duration_ms: 1", "")
	d.expect("cd "+tmpFolder+"; echo ELF >tracebox; ./tracebox", 126)
	d.expect("cd "+tmpFolder+"; chmod 755 tracebox; ./tracebox -c config -o t", 0, "Wrote")
	if d.load(tmpFolder+"/t").Sched.Len() == 0 {
		t.Error("the trace has no events")
	}
}

func TestACrashOfProbesSpoilsOnlyRunningSessions(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	for _, crash := range []bool{true, false} {
		pid := d.record(schedText)
		if crash {
			d.CrashProbes()
		}
		if d.stop(pid); d.load(traceFile).Loss.FtraceEnded == crash {
			t.Errorf("crash %v: ftrace's end is there all the same, or is missing", crash)
		}
	}
}
