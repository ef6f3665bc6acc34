-- Each finished run, with the last wait for a CPU before it. A run that follows another at once has that one's wait.
CREATE PERFETTO TABLE sched_latency_for_running_interval AS
SELECT turn.id AS thread_state_id, run.id AS sched_id, turn.utid, wait.id AS runnable_latency_id, wait.dur AS latency_dur
FROM (
  SELECT id, utid, ts, dur, state, max(iif(state = 'Running', NULL, id)) OVER (PARTITION BY utid ORDER BY ts, id) AS wait_id
  FROM thread_state WHERE dur >= 0 AND state IN ('R', 'R+', 'Running')
) AS turn, thread_state AS wait, sched AS run
WHERE turn.state = 'Running' AND wait.id = turn.wait_id AND (run.utid, run.ts, run.dur) = (turn.utid, turn.ts, turn.dur)
ORDER BY turn.id;
