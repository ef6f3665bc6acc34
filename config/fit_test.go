package config

import (
	"strings"
	"testing"
	"time"
)

func TestAtraceRulesOfEachLevel(t *testing.T) {
	c := users(t, oneBuffer+ftrace(`ftrace_events: ["sched/sched_switch", "irq/*", "a-b/c"]
		atrace_categories: ["am", "thermal", "x-y"]
		atrace_apps: ["a.b", "a.b:*", "c.d:remote", "e,f"]`))
	for level, tc := range map[int]struct {
		want    string
		omitted []string
	}{
		28: {`ftrace_events: ["sched_switch", "c"] atrace_categories: "am" atrace_apps: "a.b" buffer_size_kb: 2048`,
			[]string{"event irq/* (my.pbtx, line 2)", "app a.b:* (my.pbtx, line 4)", "c.d:remote", "e,f", "category thermal (my.pbtx, line 3)", "x-y"}},
		30: {`ftrace_events: ["sched/sched_switch", "irq/*"] atrace_categories: "am" atrace_apps: ["a.b", "*"]`,
			[]string{"a-b/c", "sub-processes", "every app's sections", "e,f", "thermal", "switch all of ftrace off"}},
		31: {`ftrace_events: ["sched/sched_switch", "irq/*", "a-b/c"] atrace_categories: ["am", "x-y"] atrace_apps: ["a.b", "a.b:*", "c.d:remote"]`,
			[]string{"e,f", "thermal (my.pbtx, line 3): the device does not have it"}},
	} {
		fitted, omissions := mustFit(t, c, Device{APILevel: level, AtraceCategories: []string{"am", "x-y"}})
		expectProto(t, sent(t, fitted), oneBuffer+ftrace(tc.want))
		expectLines(t, omissions, tc.omitted...)
	}
}

func TestCategories(t *testing.T) {
	c := builtin(t, oneBuffer+ftrace(`atrace_categories: ["gfx", "binder_driver", "veiw", "sched_switch"]`))
	listed := serviceState(t, registered("linux.ftrace", `ftrace_descriptor { atrace_categories { name: "gfx" } atrace_categories { name: "view" } }`))
	_, omissions := mustFit(t, c, Device{APILevel: 34, ServiceState: listed})
	expectLines(t, omissions, "binder_driver", "did you mean view?", "needs its group")

	_, omissions = mustFit(t, c, Device{APILevel: 32})
	expectLines(t, omissions, "binder_driver: the device did not list", "veiw", "sched_switch")

	_, omissions = mustFit(t, c, Device{APILevel: 33, ServiceState: serviceState(t, registered("linux.ftrace", "ftrace_descriptor {}"))})
	expectLines(t, omissions)
}

func TestALongAppNameBecomesAPattern(t *testing.T) {
	name := "com." + strings.Repeat("x", 100)
	fitted, _ := mustFit(t, builtin(t, oneBuffer+ftrace(`atrace_apps: "`+name+`"`)), Device{APILevel: 31})
	expectProto(t, sent(t, fitted), oneBuffer+ftrace(`atrace_apps: "`+name[:90]+`*"`))
}

func TestSourcesThatTheDeviceLacks(t *testing.T) {
	c := mustMerge(t, Plan{Base: users(t, oneBuffer+source("track_event", "")), Parts: []*Config{builtin(t,
		source("android.log", "")+source("android.surfaceflinger.frametimeline", "")+source("linux.system_info", "")+
			source("linux.perf", "")+source("android.heapprofd", `heapprofd_config { all: true sampling_interval_bytes: 1 }`))}})
	state := serviceState(t, registered("android.log", "")+registered("android.heapprofd", ""))

	fitted, omissions := mustFit(t, c, Device{APILevel: 30, ServiceState: state})
	expectLines(t, omissions, "android.log: it needs a userdebug", "frametimeline: it needs Android 12 (API 31)", "linux.perf: the device does not offer it")
	expectLines(t, fitted.Warnings(), "my.pbtx:2: nothing on the device offers track_event now")
	expectProto(t, sent(t, fitted), oneBuffer+"buffers { size_kb: 32768 fill_policy: RING_BUFFER }"+source("track_event", "")+
		source("android.heapprofd", `target_buffer: 1 heapprofd_config { all: true sampling_interval_bytes: 1 }`))

	fitted, _ = mustFit(t, c, Device{APILevel: 26, Sideloaded: true, DebugBuild: true})
	expectLines(t, fitted.DataSources(), "android.log", "linux.system_info")
}

func TestFitFailsWhenOnlyNamesAreLeft(t *testing.T) {
	c := builtin(t, oneBuffer+source("android.log", "")+source(processStats, "")+ftrace(`ftrace_events: "task/task_rename"`))
	_, _, err := c.Fit(Device{APILevel: 34}, Session{})
	expectError(t, err, "android.log: it needs a userdebug or eng build")
	_, _, err = c.Fit(Device{APILevel: 27}, Session{})
	expectError(t, err, "tracebox")
}

func TestGPUSources(t *testing.T) {
	device := Device{APILevel: 33, ServiceState: serviceState(t, registered("gpu.renderstages.adreno", "")+registered("gpu.counters.adreno",
		"gpu_counter_descriptor { specs { counter_id: 1 } specs { counter_id: 7 select_by_default: true } }"))}

	fitted, _ := mustFit(t, builtin(t, oneBuffer+source("gpu.counters", "")+source("gpu.renderstages", "")), device)
	expectProto(t, sent(t, fitted), oneBuffer+source("gpu.counters.adreno", "gpu_counter_config { counter_ids: 7 }")+source("gpu.renderstages.adreno", ""))

	fitted, omissions := mustFit(t, users(t, oneBuffer+source("gpu.counters", "gpu_counter_config { counter_ids: [1, 2] }")), device)
	expectProto(t, sent(t, fitted), oneBuffer+source("gpu.counters.adreno", "gpu_counter_config { counter_ids: 1 }"))
	expectLines(t, omissions, "counter_ids: 2 (my.pbtx, line 2)")
}

func TestSamplingTakesTheShapeOfTheLevel(t *testing.T) {
	const scope = `callstack_sampling { scope { target_cmdline: "a.b" } }`
	c := builtin(t, oneBuffer+source("linux.perf", `perf_event_config { timebase { frequency: 100 timestamp_clock: PERF_CLOCK_MONOTONIC }
		callstack_sampling { scope { target_cmdline: ["a.b", "a.b:*"] } } }`))
	for level, want := range map[int]string{
		30: `all_cpus: true sampling_frequency: 100 target_cmdline: "a.b"`,
		31: "timebase { frequency: 100 }" + scope,
	} {
		fitted, omissions := mustFit(t, c, Device{APILevel: level})
		expectProto(t, sent(t, fitted).DataSources[0].Config.PerfEventConfig, want)
		expectLines(t, omissions, "a.b:*")
	}
	_, omissions := mustFit(t, users(t, oneBuffer+source("linux.perf", "perf_event_config { callstack_sampling { kernel_frames: true } }")+
		source("linux.perf", "perf_event_config { timebase { period: 1 } }")), Device{APILevel: 30})
	expectLines(t, omissions, "kernel_frames (my.pbtx, line 2)", "data source linux.perf (my.pbtx, line 3)")
}

func TestJavaAllocationsAreNotRecordedAsNativeOnes(t *testing.T) {
	profile := func(heaps string) *Config {
		return builtin(t, oneBuffer+source("android.heapprofd", "heapprofd_config { sampling_interval_bytes: 1 "+heaps+" }"))
	}
	_, _, err := profile(`heaps: "com.android.art"`).Fit(Device{APILevel: 30}, Session{})
	expectError(t, err, "Android 12")
	fitted, omissions := mustFit(t, profile(`heaps: ["libc.malloc", "com.android.art"]`), Device{APILevel: 30})
	expectProto(t, sent(t, fitted).DataSources[0].Config.HeapprofdConfig, "sampling_interval_bytes: 1")
	expectLines(t, omissions, "heaps: com.android.art")
}

func TestNewerFieldsAreNeverDroppedSilently(t *testing.T) {
	c := users(t, oneBuffer+source("linux.sys_stats", "sys_stats_config {\npsi_period_ms: 100\nmeminfo_counters: [MEMINFO_CACHED, MEMINFO_ZRAM] }"))
	fitted, omissions := mustFit(t, c, Device{APILevel: 34})
	expectProto(t, sent(t, fitted).DataSources[0].Config.SysStatsConfig, "meminfo_counters: MEMINFO_CACHED")
	expectLines(t, omissions, "MEMINFO_ZRAM (my.pbtx, line 4): it needs Android 16", "psi_period_ms (my.pbtx, line 3): it needs Android 15")

	updated := serviceState(t, `tracing_service_version: "Perfetto v56.0 (abc)"`+registered("linux.sys_stats", ""))
	_, omissions = mustFit(t, c, Device{APILevel: 34, ServiceState: updated})
	expectLines(t, omissions)
}

func TestAndroid9GetsBinaryWithoutTriggers(t *testing.T) {
	base := users(t, oneBuffer+source("a", "new_field: 1")+"trigger_config { trigger_mode: STOP_TRACING trigger_timeout_ms: 9000 }")
	fitted, omissions, err := base.Fit(Device{APILevel: 28}, Session{Name: "x", Duration: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	expectProto(t, sent(t, fitted), oneBuffer+source("a", "")+"duration_ms: 1000")
	expectLines(t, omissions, "trigger_config (my.pbtx, line 3)", "new_field (my.pbtx, line 2)")
}

func TestSnapshotsNeedAndroid15(t *testing.T) {
	// Mode 3 and field 4 are the numbers of Android 14.
	head := string(marshal(sent(t, users(t, oneBuffer+source("a", "")))))
	for _, retired := range []string{"\x8a\x01\x04\x08\x03\x18\x01", "\x8a\x01\x06\x08\x02\x18\x01\x20\x01"} {
		c := users(t, head+retired)
		fitted, omissions := mustFit(t, c, Device{APILevel: 34})
		expectProto(t, sent(t, fitted).TriggerConfig, "trigger_mode: STOP_TRACING trigger_timeout_ms: 1")
		expectLines(t, omissions, "the first trigger ends the capture")
		if fitted, _ = mustFit(t, c, Device{APILevel: 35}); !strings.Contains(strings.ToLower(fitted.Text()), "clone_snapshot") {
			t.Errorf("no snapshots on Android 15:\n%s", fitted.Text())
		}
	}
}

func TestSession(t *testing.T) {
	session := Session{Name: "ours", MaxDuration: time.Hour, MaxFileBytes: 512 << 10}
	for written, want := range map[string]string{
		"": `buffers { size_kb: 512 } unique_session_name: "ours" duration_ms: 3600000`,
		`write_into_file: true max_file_size_bytes: 9999999 duration_ms: 7 unique_session_name: "own"`: oneBuffer +
			`write_into_file: true max_file_size_bytes: 524288 duration_ms: 7 unique_session_name: "own" builtin_data_sources { snapshot_interval_ms: 500 }`,
	} {
		c := users(t, oneBuffer+source("a", "")+written)
		fitted, _, err := c.Fit(Device{APILevel: 34}, session)
		if err != nil {
			t.Fatal(err)
		}
		expectProto(t, sent(t, fitted), source("a", "")+want)
		expectLines(t, fitted.Warnings(), "the device has room for")
		if fitted.Duration() != c.Duration() {
			t.Errorf("the duration changed to %s", fitted.Duration())
		}
	}
}
