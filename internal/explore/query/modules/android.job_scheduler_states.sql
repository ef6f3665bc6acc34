CREATE PERFETTO MACRO _job(mark ColumnName, field Expr) RETURNS Expr AS
  extract_arg($mark.arg_set_id, 'scheduled_job_state_changed.' || $field);

CREATE PERFETTO TABLE _job_marks AS
SELECT *, lead(id) OVER (PARTITION BY uid, job_name, job_id ORDER BY id) AS next_id
FROM (
  SELECT
    s.id, s.ts, s.arg_set_id, _job!(s, 'state') AS state,
    _job!(s, 'attribution_node[0].uid') AS uid, _job!(s, 'job_name') AS job_name, _job!(s, 'job_id') AS job_id
  FROM slice AS s WHERE s.name = 'scheduled_job_state_changed'
)
WHERE state != 'CANCELLED';

-- A job's name reads PACKAGE/CLASS, perhaps after @NAMESPACE@. trace_processor takes has_flex_constraint from is_periodic.
CREATE PERFETTO VIEW android_job_scheduler_states AS
SELECT
  row_number() OVER (ORDER BY start.ts) AS id, start.ts, stop.ts - start.ts AS dur, start.id AS slice_id, start.job_name, start.uid, start.job_id,
  iif(start.job_name GLOB '@*/com*', _between(start.job_name, '/', '/'), str_split(str_split(start.job_name, '/', 0), '@', 2 * (start.job_name GLOB '@*')))
    AS package_name,
  str_split(start.job_name, iif(start.job_name GLOB '@*', '@', '/'), 1) AS job_namespace,
  _job!(start, 'effective_priority') AS effective_priority,
  _job!(start, 'has_battery_not_low_constraint') AS has_battery_not_low_constraint,
  _job!(start, 'has_charging_constraint') AS has_charging_constraint,
  _job!(start, 'has_connectivity_constraint') AS has_connectivity_constraint,
  _job!(start, 'has_content_trigger_constraint') AS has_content_trigger_constraint,
  _job!(start, 'has_deadline_constraint') AS has_deadline_constraint,
  _job!(start, 'has_idle_constraint') AS has_idle_constraint,
  _job!(start, 'has_storage_not_low_constraint') AS has_storage_not_low_constraint,
  _job!(start, 'has_timing_delay_constraint') AS has_timing_delay_constraint,
  _job!(start, 'is_prefetch') AS is_prefetch,
  _job!(start, 'is_requested_expedited_job') AS is_requested_expedited_job,
  _job!(start, 'is_running_as_expedited_job') AS is_running_as_expedited_job,
  _job!(start, 'num_previous_attempts') AS num_previous_attempts,
  _job!(start, 'requested_priority') AS requested_priority,
  _job!(start, 'standby_bucket') AS standby_bucket,
  _job!(start, 'is_periodic') AS is_periodic,
  _job!(start, 'is_periodic') AS has_flex_constraint,
  _job!(start, 'is_requested_as_user_initiated_job') AS is_requested_as_user_initiated_job,
  _job!(start, 'is_running_as_user_initiated_job') AS is_running_as_user_initiated_job,
  _job!(start, 'deadline_ms') AS deadline_ms,
  _job!(start, 'job_start_latency_ms') AS job_start_latency_ms,
  _job!(start, 'num_uncompleted_work_items') AS num_uncompleted_work_items,
  _job!(start, 'proc_state') AS proc_state,
  _job!(stop, 'internal_stop_reason') AS internal_stop_reason,
  _job!(stop, 'public_stop_reason') AS public_stop_reason
FROM _job_marks AS start, _job_marks AS stop
WHERE start.state = 'STARTED' AND stop.id = start.next_id AND stop.state != 'STARTED' AND stop.ts > start.ts;

CREATE VIRTUAL TABLE _device_states USING SPAN_JOIN(_charging_spans, _screen_spans);

CREATE PERFETTO VIEW android_job_scheduler_with_screen_charging_states AS
SELECT
  max(j.ts, d.ts) AS ts, min(j.ts + j.dur, d.ts + d.dur) - max(j.ts, d.ts) AS dur, slice_id, job_name || '_' || job_id AS job_name,
  job_id, uid, j.dur AS job_dur, package_name, job_namespace, charging_state, screen_state, effective_priority,
  has_battery_not_low_constraint, has_charging_constraint, has_connectivity_constraint, has_content_trigger_constraint,
  has_deadline_constraint, has_idle_constraint, has_storage_not_low_constraint, has_timing_delay_constraint, is_prefetch,
  is_requested_expedited_job, is_running_as_expedited_job, num_previous_attempts, requested_priority, standby_bucket, is_periodic,
  has_flex_constraint, is_requested_as_user_initiated_job, is_running_as_user_initiated_job, deadline_ms, job_start_latency_ms,
  num_uncompleted_work_items, proc_state, internal_stop_reason, public_stop_reason
FROM android_job_scheduler_states AS j, _device_states AS d
WHERE d.ts < j.ts + j.dur AND j.ts < d.ts + d.dur;
