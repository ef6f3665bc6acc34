CREATE PERFETTO TABLE android_gpu_memory_per_process AS
SELECT step.ts, step.dur, owner.upid, CAST(step.value AS INTEGER) AS gpu_memory
FROM _steps_of!(process_counter_track, 'GPU Memory') AS step, process_counter_track AS owner
WHERE owner.id = step.track_id;
