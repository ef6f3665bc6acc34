CREATE PERFETTO TABLE _life_steps AS
SELECT
  s.*,
  CASE str_split(s.name, ':', 0) WHEN 'performCreate' THEN 'activity' WHEN 'serviceCreate' THEN 'service' WHEN 'broadcastReceiveComp' THEN 'broadcast' END
    AS component
FROM thread_slice AS s
WHERE s.name = 'bindApplication' OR component NOTNULL AND instr(s.name, ':');

-- A process was started for the first component that follows its bindApplication or, without any, for a provider.
CREATE PERFETTO VIEW android_app_process_starts AS
SELECT
  min(bind.id) AS start_id, next.id, next.track_id, bind.process_name, bind.pid, bind.upid,
  iif(next.component = 'service', str_split(str_split(next.name, '=', 2), ' ', 0), substr(next.name, instr(next.name, ':') + 1)) AS intent,
  ifnull(next.component, 'provider') AS reason, spawn.ts AS proc_start_ts, spawn.dur AS proc_start_dur,
  bind.ts AS bind_app_ts, bind.dur AS bind_app_dur, next.ts AS intent_ts, next.dur AS intent_dur,
  ifnull(next.ts + next.dur, bind.ts + bind.dur) - spawn.ts AS total_dur
FROM _life_steps AS bind
LEFT JOIN _life_steps AS next
  ON next.component NOTNULL AND next.id = (SELECT min(l.id) FROM _life_steps AS l WHERE l.track_id = bind.track_id AND l.id > bind.id)
JOIN slice AS spawn ON spawn.id = (
  SELECT max(s.id) FROM thread_slice AS s
  WHERE s.name IN ('Start proc: ' || bind.process_name, 'Start proc:' || bind.process_name)
    AND s.process_name = 'system_server' AND s.ts < ifnull(next.ts, bind.ts)
)
WHERE bind.component ISNULL
GROUP BY bind.upid, next.id ISNULL;
