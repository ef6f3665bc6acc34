CREATE PERFETTO VIEW thread_slice_time_in_state AS
SELECT
  s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, phase.state, phase.io_wait, phase.blocked_function,
  sum(min(s.ts + s.dur, phase.ts + phase.dur) - max(s.ts, phase.ts)) AS dur
FROM thread_slice AS s
CROSS JOIN thread_state AS phase ON phase.utid = s.utid AND phase.ts < s.ts + s.dur AND phase.ts + phase.dur > s.ts AND phase.dur > 0
WHERE s.dur > 0
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9;
