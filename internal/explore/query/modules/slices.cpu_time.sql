CREATE PERFETTO VIEW thread_slice_cpu_time AS
SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, sum(min(s.ts + s.dur, run.ts + run.dur) - max(s.ts, run.ts)) AS cpu_time
FROM thread_slice AS s
CROSS JOIN sched AS run ON run.utid = s.utid AND run.ts < s.ts + s.dur AND run.ts + run.dur > s.ts AND run.dur > 0
WHERE s.dur > 0 AND s.utid > 0
GROUP BY 1, 2, 3, 4, 5, 6;

CREATE PERFETTO VIEW thread_slice_cpu_cycles AS SELECT * FROM cpu_cycles_per_thread_slice;
