package perfetto

import (
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

const (
	jobAtom     = 8
	jobAtomName = "scheduled_job_state_changed"
)

var atomKind = trace.SliceKind("statsd_atoms", trace.GlobalScope)

// jobEnums has the names of the values of ScheduledJobStateChanged's enums, from -1 on.
var jobEnums = map[string][]string{
	"state":          strings.Fields("- FINISHED STARTED SCHEDULED CANCELLED"),
	"standby_bucket": strings.Fields("UNKNOWN ACTIVE WORKING_SET FREQUENT RARE NEVER RESTRICTED EXEMPTED"),
	"internal_stop_reason": prefixed("INTERNAL_STOP_REASON_", `UNKNOWN CANCELLED CONSTRAINTS_NOT_SATISFIED PREEMPT TIMEOUT DEVICE_IDLE
		DEVICE_THERMAL RESTRICTED_BUCKET UNINSTALL DATA_CLEARED RTC_UPDATED SUCCESSFUL_FINISH USER_UI_STOP ANR TIMEOUT_ABANDONED`),
	"public_stop_reason": prefixed("STOP_REASON_", `- UNDEFINED CANCELLED_BY_APP PREEMPT TIMEOUT DEVICE_STATE CONSTRAINT_BATTERY_NOT_LOW
		CONSTRAINT_CHARGING CONSTRAINT_CONNECTIVITY CONSTRAINT_DEVICE_IDLE CONSTRAINT_STORAGE_NOT_LOW QUOTA BACKGROUND_RESTRICTION
		APP_STANDBY USER SYSTEM_PROCESSING ESTIMATED_APP_LAUNCH_TIME_CHANGED`),
}

// processStates names the values of ProcessStateEnum, from 998 on.
var processStates = prefixed("PROCESS_STATE_", `UNKNOWN_TO_PROTO UNKNOWN PERSISTENT PERSISTENT_UI TOP FOREGROUND_SERVICE BOUND_FOREGROUND_SERVICE
	IMPORTANT_FOREGROUND IMPORTANT_BACKGROUND TRANSIENT_BACKGROUND BACKUP SERVICE RECEIVER TOP_SLEEPING HEAVY_WEIGHT HOME LAST_ACTIVITY
	CACHED_ACTIVITY CACHED_ACTIVITY_CLIENT CACHED_RECENT CACHED_EMPTY NONEXISTENT BOUND_TOP`)

// jobFields is by number.
var jobFields = []string{
	3: "state", "internal_stop_reason", "standby_bucket", "job_id", "has_charging_constraint", "has_battery_not_low_constraint",
	"has_storage_not_low_constraint", "has_timing_delay_constraint", "has_deadline_constraint", "has_idle_constraint",
	"has_connectivity_constraint", "has_content_trigger_constraint", "is_requested_expedited_job", "is_running_as_expedited_job",
	"public_stop_reason", "is_prefetch", "requested_priority", "effective_priority", "num_previous_attempts", "deadline_ms",
	31: "job_start_latency_ms", "is_requested_as_user_initiated_job", "is_running_as_user_initiated_job", "is_periodic", "delay_ms",
	"estimated_download_bytes", "estimated_upload_bytes", "num_uncompleted_work_items", "proc_state",
}

func prefixed(prefix, words string) (names []string) {
	for word := range strings.FieldsSeq(words) {
		names = append(names, prefix+word)
	}
	return names
}

func addJobSlice(b *importer, ts trace.Nanos, payload []byte) {
	const chain, uid, name = 1, 1, 2
	m := parse(payload)
	slice := b.Slices.Add(ts, 0, b.Tracks.Get(atomKind, 0, b.Intern("Statsd Atoms")), b.Intern(jobAtomName), trace.NoCategory)
	b.Args.Values(slice, trace.Value{Key: jobAtomName + ".job_name", Kind: trace.TextArg, Text: m.text(name)})
	for node := range each(payload, chain) {
		first := parse(node)
		b.Args.Values(slice, trace.Value{Key: jobAtomName + ".attribution_node[0].uid", Number: first.int(uid)})
		break
	}
	for number, field := range jobFields {
		v := trace.Value{Key: jobAtomName + "." + field, Number: m.int(uint(number))}
		if v.Text = nameAt(uint64(v.Number+2), jobEnums[field]...); field == "proc_state" {
			v.Text = nameAt(uint64(v.Number-997), processStates...)
		}
		if v.Text != "" {
			v.Kind = trace.TextArg
		} else if strings.HasPrefix(field, "has_") || strings.HasPrefix(field, "is_") {
			v.Kind = trace.BoolArg
		}
		if field != "" && m.has(uint(number)) {
			b.Args.Values(slice, v)
		}
	}
}
