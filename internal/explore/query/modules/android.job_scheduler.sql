-- A job's slice reads *job*<UID>PACKAGE/SERVICE#ID.
CREATE PERFETTO VIEW android_job_scheduler_events AS
SELECT
  CAST(_between(s.name, '#', '#') AS INTEGER) AS job_id, CAST(_between(s.name, '<', '>') AS INTEGER) AS uid,
  _between(s.name, '>', '/') AS package_name, _between(s.name, '/', '#') AS job_service_name,
  s.track_id, s.id, s.ts, ifnull(nullif(s.dur, -1), trace_end() - s.ts) AS dur
FROM process_slice AS s
WHERE s.track_name = 'JobScheduler' AND s.process_name = 'system_server' AND instr(s.name, 'job');
