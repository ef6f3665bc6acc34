-- The kernel writes -1, for a CPU that is awake, without a sign.
CREATE PERFETTO TABLE cpu_idle_counters AS
SELECT id, track_id, ts, dur, iif(value = 0xffffffff, -1, value) AS idle, cpu FROM _cpu_steps!('cpuidle');
