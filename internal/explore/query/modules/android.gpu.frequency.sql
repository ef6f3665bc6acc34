CREATE PERFETTO TABLE android_gpu_frequency AS
SELECT
  step.ts, step.dur, clock.gpu_id, CAST(step.value AS INTEGER) AS gpu_freq,
  CAST(lag(step.value) OVER (PARTITION BY clock.id ORDER BY step.ts, step.id) AS INTEGER) AS prev_gpu_freq,
  CAST(step.next_value AS INTEGER) AS next_gpu_freq
FROM _steps_of!(gpu_counter_track, 'gpufreq') AS step, gpu_counter_track AS clock
WHERE clock.id = step.track_id;
