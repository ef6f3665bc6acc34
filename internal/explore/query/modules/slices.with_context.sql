CREATE PERFETTO VIEW thread_or_process_slice AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, lane.name AS track_name, t.name AS thread_name, t.utid, t.tid,
  p.name AS process_name, p.upid, p.pid, s.depth, s.parent_id, s.arg_set_id
FROM slice AS s
JOIN track AS lane ON lane.id = s.track_id
LEFT JOIN thread_track AS of_thread ON of_thread.id = s.track_id
LEFT JOIN process_track AS of_process ON of_process.id = s.track_id
LEFT JOIN thread AS t ON t.utid = of_thread.utid
LEFT JOIN process AS p ON p.upid = ifnull(t.upid, of_process.upid)
WHERE ifnull(of_thread.id, of_process.id) NOTNULL;
