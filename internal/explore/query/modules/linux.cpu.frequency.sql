CREATE PERFETTO VIEW _clock_readings AS
SELECT * FROM counter WHERE track_id IN (SELECT id FROM cpu_counter_track WHERE name = 'cpufreq');

CREATE PERFETTO TABLE cpu_frequency_counters AS
SELECT step.id, step.track_id, step.ts, step.dur, CAST(step.value AS INTEGER) AS freq, core.cpu AS ucpu, core.cpu
FROM counter_leading_intervals!(_clock_readings) AS step, cpu_counter_track AS core
WHERE core.id = step.track_id;
