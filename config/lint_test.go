package config

import "testing"

func TestSlipsAreWarnedOfWithoutADevice(t *testing.T) {
	for text, want := range map[string]string{
		ftrace("write_into_file: true"):                               "my.pbtx:2: write_into_file is in the wrong block; it belongs at the top level",
		source("linux.ftrace", `atrace_apps: "a"`):                    "it belongs in ftrace_config",
		ftrace(`atrace_categorie: "gfx"`):                             "did you mean atrace_categories?",
		ftrace("") + "durationMs: 5":                                  "did you mean duration_ms?",
		ftrace("") + "buffers { size_kb: 4 fill_policy: RINGBUFFER }": "did you mean RING_BUFFER?",
		ftrace(`atrace_categories: "dalvic"`):                         "did you mean dalvik?",
		source("linux.sysstats", ""):                                  "did you mean linux.sys_stats?",
		ftrace(`atrace_apps: "${PKG}"`):                               "the variable ${PKG}",
		ftrace(`atrace_apps: "%PKG%"`):                                "the variable %PKG%",
		ftrace(`atrace_categories: "gfx "`):                           `is taken as "gfx"`,
	} {
		expectLines(t, users(t, oneBuffer+text).Warnings(), want)
	}
	expectProto(t, sent(t, users(t, oneBuffer+source(" a\t", ""))), oneBuffer+source("a", ""))
}

func TestWhatPerfettoKnowsIsNoSlip(t *testing.T) {
	expectLines(t, users(t, `buffers { size_kb: 4 name: "main" }`+
		source("android.java_hprof.oom", `java_hprof_config { pid: 1 ignored_types: "a.B$C" }`)+
		source("gpu.counters.mali", "")+source("android.surfaceflinger.frame", "")+
		source("linux.sys_stats", "sys_stats_config { vmstat_counters: VMSTAT_PGPGOUT psi_period_ms: 1 }")).Warnings())
}
