-- As in trace_processor, a thread's unfinished last state takes a nanosecond away.
CREATE PERFETTO TABLE sched_time_in_state_for_thread AS
SELECT *, 100 * time_in_state / total_runtime AS percentage_in_state
FROM (SELECT utid, sum(sum(dur)) OVER (PARTITION BY utid) AS total_runtime, state, sum(dur) AS time_in_state FROM thread_state GROUP BY utid, state);

CREATE PERFETTO MACRO _share_of(states Expr) RETURNS Expr AS 100 * sum(time_in_state) FILTER (WHERE state GLOB $states) / total_runtime;

CREATE PERFETTO VIEW sched_percentage_of_time_in_state AS
SELECT
  utid, _share_of!('Running') AS running, _share_of!('R') AS runnable, _share_of!('R+') AS runnable_preempted, _share_of!('S') AS sleeping,
  _share_of!('D') AS uninterruptible_sleep, _share_of!('[TtXZxIKWPN]') AS other
FROM sched_time_in_state_for_thread GROUP BY utid;

-- A table's rows that lie partly in a function's interval, each with the length of that part.
CREATE PERFETTO MACRO _parts_within(spans TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT *, min(s.ts + s.dur, $ts + $dur) - max(s.ts, $ts) AS part FROM $spans AS s WHERE s.dur > 0 AND s.ts < $ts + $dur AND s.ts + s.dur > $ts
);

CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(ts LONG, dur LONG, utid LONG)
RETURNS TABLE(state STRING, io_wait BOOL, blocked_function STRING, dur LONG) AS
SELECT state, io_wait, blocked_function, sum(part) AS dur FROM _parts_within!(thread_state) WHERE utid = $utid GROUP BY 1, 2, 3 ORDER BY 4 DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(ts LONG, dur LONG, utid LONG)
RETURNS TABLE(state STRING, io_wait BOOL, cpu LONG, blocked_function STRING, dur LONG) AS
SELECT state, io_wait, cpu, blocked_function, sum(part) AS dur FROM _parts_within!(thread_state) WHERE utid = $utid GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(cpu LONG, ts LONG, dur LONG) RETURNS TABLE(end_state STRING, dur LONG) AS
SELECT end_state, sum(part) AS dur FROM _parts_within!(sched) WHERE cpu = $cpu GROUP BY 1;
