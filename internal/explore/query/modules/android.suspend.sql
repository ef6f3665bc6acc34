-- A sleep that reaches past the next one's start has lost its end, and is left out.
CREATE PERFETTO TABLE _sleeps AS
WITH marked AS (
  SELECT s.ts, s.dur, t.name GLOB '*Minimal' AS is_minimal FROM track AS t, slice AS s
  WHERE s.track_id = t.id
    AND (t.name = 'Suspend/Resume Minimal' OR t.name = 'Suspend/Resume Latency' AND s.dur >= 0 AND s.name IN ('timekeeping_freeze(0)', 'syscore_resume(0)'))
)
SELECT ts, dur
FROM (SELECT *, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts FROM marked WHERE is_minimal = (SELECT max(is_minimal) FROM marked))
WHERE ts + dur <= next_ts AND dur > 0;

CREATE PERFETTO VIEW _whole_trace AS SELECT start_ts AS ts, end_ts - start_ts AS dur FROM trace_bounds;
CREATE PERFETTO VIEW _asleep AS SELECT ts, dur, 'suspended' AS state FROM _sleeps;
CREATE VIRTUAL TABLE _power_states USING SPAN_LEFT_JOIN(_whole_trace, _asleep);

CREATE PERFETTO VIEW android_suspend_state AS
SELECT ts, dur, ifnull(state, 'awake') AS power_state, 0 AS machine_id FROM _power_states WHERE dur > 0;
