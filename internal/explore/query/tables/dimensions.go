package tables

import (
	"regexp"
	"strings"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

// nameForms has the types of track whose arguments are all known. Each group of a form is a dimension that the track's name holds.
var nameForms = sync.OnceValue(func() map[string]*regexp.Regexp {
	forms := map[string]*regexp.Regexp{}
	for types, form := range map[string]string{
		"thread_execution thread_time thread_instructions oom_score_adj oom_score_adj_thread_fallback android_lmk":           "",
		"cpu_frequency cpu_idle cpu_max_frequency_limit cpu_min_frequency_limit cpu_irq cpu_softirq perf_cpu_counter":        "",
		"triggers screen_state android_device_state num_forks android_expected_frame_timeline android_actual_frame_timeline": "",

		"atrace_counter atrace_async_slice json_counter": `(?P<name>.*)`,
		"battery_counter": `batt\.(?:(?P<battery_name>.*?)\.)??(?P<counter_name>current\.avg_ua|[^.]*)`,
		"battery_stats":   `(?P<counter_key>.*)`,
		"clock_frequency clock_state cooling_device_counter": `(?P<linux_device>.*) (?:Frequency|State|Cooling Device)`,
		"cpu_idle_state":                    `cpuidle\d+\.(?P<state>.*)`,
		"cpustat":                           `cpu\.times\.(?P<cpustat_key>.*)`,
		"entity_state":                      `Entity residency: (?P<entity_name>.*?) is (?P<state_name>.*)`,
		"meminfo":                           `(?P<meminfo_key>.*)`,
		"mm_event mm_event_thread_fallback": `mem\.mm\.(?P<mm_event_type>.*)\.(?P<mm_event_metric>.*)`,
		"proc_stat_runtime":                 `runtime\.(?P<proc_stat_runtime_key>.*)`,
		"process_memory process_memory_thread_fallback": `mem\.(?P<process_memory_key>.*)`,
		"psi":                     `psi\.(?P<psi_resource>.*)`,
		"smaps":                   `mem\.smaps\.(?P<smaps_key>.*)`,
		"thermal_temperature":     `(?P<thermal_zone>.*) Temperature`,
		"thermal_temperature_sys": `(?P<thermal_zone>.*)`,
		"vmstat":                  `(?P<vmstat_key>.*)`,
	} {
		for trackType := range strings.FieldsSeq(types) {
			forms[trackType] = regexp.MustCompile("(?s)^" + form + "$")
		}
	}
	return forms
})

// HasAllArguments reports whether the tracks of a type have the dimensions and the source that trace_processor gives them.
func HasAllArguments(trackType string) bool {
	return strings.HasSuffix(trackType, "_track_event") || nameForms()[trackType] != nil
}

// trackArguments returns a track's dimensions for twice its id, and its source for one more.
func trackArguments(t *trace.Trace, set int64) (values []trace.Value) {
	track, given := &t.Tracks[set/2], t.TrackArguments[trace.TrackID(set/2)]
	if set%2 == 1 {
		if given.Source == nil && track.Description != "" {
			return []trace.Value{trace.TextValue("description", track.Description)}
		}
		return given.Source
	}
	if owner := [...]trace.Value{
		trace.ThreadScope: {Key: "utid", Number: int64(track.Thread)}, trace.ProcessScope: {Key: "upid", Number: int64(track.Process)},
		trace.CPUScope: {Key: "cpu", Number: int64(track.Core)}, trace.GPUScope: {Key: "gpu", Number: int64(track.Core)},
	}[track.Scope]; owner.Key != "" {
		values = append(values, owner)
	}
	if form := nameForms()[track.Type]; form != nil {
		for i, part := range form.FindStringSubmatch(track.Name) {
			if i > 0 {
				values = append(values, trace.TextValue(form.SubexpNames()[i], part))
			}
		}
	} else if strings.HasPrefix(track.Type, "atrace_") {
		values = append(values, trace.TextValue("name", track.Name))
	}
	return append(values, given.Dimensions...)
}
