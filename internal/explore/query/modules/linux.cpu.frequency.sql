CREATE PERFETTO MACRO _cpu_steps(counter_name Expr) RETURNS TableOrSubquery AS (
  SELECT step.id, step.track_id, step.ts, step.dur, CAST(step.value AS INTEGER) AS value, core.cpu
  FROM _steps_of!(cpu_counter_track, $counter_name) AS step, cpu_counter_track AS core
  WHERE core.id = step.track_id
);

CREATE PERFETTO TABLE cpu_frequency_counters AS SELECT id, track_id, ts, dur, value AS freq, cpu AS ucpu, cpu FROM _cpu_steps!('cpufreq');
