-- A sleep that reaches past the next one's start has lost its end, and is left out.
CREATE PERFETTO TABLE _sleeps AS
WITH marked AS (
  SELECT s.ts, s.dur, t.name GLOB '*Minimal' AS is_minimal FROM track AS t, slice AS s
  WHERE s.track_id = t.id
    AND (t.name = 'Suspend/Resume Minimal' OR t.name = 'Suspend/Resume Latency' AND s.dur >= 0 AND s.name IN ('timekeeping_freeze(0)', 'syscore_resume(0)'))
)
SELECT ts, dur
FROM (SELECT *, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts FROM marked WHERE is_minimal = (SELECT max(is_minimal) FROM marked))
WHERE ts + dur <= next_ts;

-- The device is awake from the trace's start, and from each sleep's end. A sleep of no length still parts two such times.
CREATE PERFETTO VIEW android_suspend_state AS
SELECT ts, dur, power_state, 0 AS machine_id
FROM (
  SELECT ts, dur, 'suspended' AS power_state FROM _sleeps
  UNION ALL
  SELECT woke, lead(slept, 1, trace_end()) OVER (ORDER BY is_sleep, slept) - woke, 'awake'
  FROM (SELECT 0 AS is_sleep, trace_start() AS slept, trace_start() AS woke UNION ALL SELECT 1, ts, ts + dur FROM _sleeps)
)
WHERE dur > 0 ORDER BY ts;
