-- Each run on a CPU, with the names of its thread and of its process, if that is known.
CREATE PERFETTO VIEW sched_with_thread_process AS
SELECT
  run.id, run.ts, run.dur,
  run.utid, t.name AS thread_name,
  t.upid, (SELECT p.name FROM process AS p WHERE p.upid = t.upid) AS process_name,
  run.cpu, run.end_state, run.priority
FROM sched AS run, thread AS t
WHERE t.utid = run.utid;
