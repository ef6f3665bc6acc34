-- The kind of an ANR is that of the first row whose pattern fits its subject. timer is what AnrTimer calls it.
CREATE PERFETTO TABLE _anr_kinds AS
SELECT column1 AS kind, column2 AS pattern, column3 AS default_ms, column4 AS timer, column5 AS opener, column6 AS closer
FROM (VALUES
  ('BROADCAST_OF_INTENT', 'Broadcast of*', 10000, 'BROADCAST_TIMEOUT', ' cmp=', ' '),
  ('INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 'Input dispatching timed out*does not have a focused window*', 5000, NULL, NULL, NULL),
  ('INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 'Input dispatching timed out*no window has focus but*', 5000, NULL, NULL, NULL),
  ('INPUT_DISPATCHING_TIMEOUT', 'Input dispatching timed out*', 5000, NULL, NULL, NULL),
  ('START_FOREGROUND_SERVICE', 'Context.startForegroundService() did not*', 30000, NULL, NULL, NULL),
  ('EXECUTING_SERVICE', 'executing service*', 20000, 'SERVICE_TIMEOUT', 'executing service ', ','),
  ('CONTENT_PROVIDER_NOT_RESPONDING', 'ContentProvider not responding*', NULL, NULL, NULL, NULL),
  ('GPU_HANG', 'App requested: Buffer processing hung up*GPU hang', NULL, NULL, NULL, NULL),
  ('JOB_SERVICE_START', 'No response to onStartJob*', 8000, NULL, NULL, NULL),
  ('JOB_SERVICE_STOP', 'No response to onStopJob*', 8000, NULL, NULL, NULL),
  ('JOB_SERVICE_BIND', 'Timed out while trying to bind*', 8000, NULL, NULL, NULL),
  ('JOB_SERVICE_NOTIFICATION_NOT_PROVIDED', 'required notification not provided*', 8000, NULL, NULL, NULL),
  ('BIND_APPLICATION', 'Process ProcessRecord{*} failed to complete startup', 15000, NULL, NULL, NULL),
  ('FOREGROUND_SHORT_SERVICE_TIMEOUT', 'A foreground service of FOREGROUND_SERVICE_TYPE_SHORT*', 180000, 'SHORT_FGS_TIMEOUT', 'ComponentInfo{', '}'),
  ('FOREGROUND_SERVICE_TIMEOUT', 'A foreground service of type*', 30000, 'SERVICE_FOREGROUND_TIMEOUT', 'ComponentInfo{', '}'),
  ('APP_TRIGGERED', 'App requested: *', NULL, NULL, 'App requested: ', char(10)),
  ('SYSTEM_SERVER_WATCHDOG_TIMEOUT', '*', NULL, NULL, NULL, NULL),
  ('UNKNOWN_ANR_TYPE', '*', NULL, NULL, NULL, NULL));

CREATE PERFETTO VIEW _server_counters AS
SELECT * FROM process_counter_track WHERE upid IN (SELECT upid FROM process WHERE name = 'system_server');

-- system_server names one counter "ErrorId:NAME PID#ID", and another "Subject(for ErrorId ID):SUBJECT".
CREATE PERFETTO TABLE _anr_marks AS
SELECT *, (
  SELECT substr(t.name, instr(t.name, '):') + 2) FROM _server_counters AS t WHERE instr(t.name, 'Subject(for ErrorId ' || error_id || '):') = 1
) AS subject
FROM (
  SELECT
    c.ts, str_split(_between(t.name, ':', '#'), ' ', 0) AS process_name,
    CAST(str_split(_between(t.name, ':', '#'), ' ', 1) AS INTEGER) AS pid, _between(t.name, '#', '#') AS error_id
  FROM _server_counters AS t, counter AS c WHERE t.name GLOB 'ErrorId:*' AND c.track_id = t.id
);

-- A timer's slice reads expired(ID,PID,UID,KIND,MILLISECONDS).
CREATE PERFETTO TABLE _anr_timers AS
SELECT
  s.id, s.ts, CAST(str_split(s.name, ',', 1) AS INTEGER) AS pid, nullif(str_split(s.name, ',', 3), 'JobScheduler') AS label,
  CAST(str_split(s.name, ',', 4) AS INTEGER) AS ms
FROM slice AS s WHERE s.name GLOB 'expired(*,*,*,*,*)';

-- A broadcast without the foreground flag, 0x10000000, may take a minute.
CREATE PERFETTO VIEW android_anrs AS
SELECT
  mark.process_name, mark.pid, p.upid, mark.error_id, mark.ts, mark.subject,
  iif(said.kind GLOB 'BROADCAST*', ifnull(_between(mark.subject, 'act=', ' '), iif(instr(mark.subject, '/u'), _between(mark.subject, ' of ', '/u'), NULL)), NULL)
    AS intent,
  CASE said.kind
    WHEN 'INPUT_DISPATCHING_TIMEOUT' THEN str_split(_between(mark.subject, '(', char(10)), ' ', 1)
    WHEN 'START_FOREGROUND_SERVICE' THEN str_split(_between(mark.subject, ' u', char(10)), ' ', 1)
    ELSE _between(mark.subject, said.opener, said.closer)
  END AS component,
  mark.ts - fired.ts AS timer_delay,
  coalesce((SELECT k.kind FROM _anr_kinds AS k WHERE k.timer = fired.label), fired.label, said.kind) AS anr_type,
  ifnull(fired.ms, iif(mark.subject GLOB '*Blocked in* for *s*', 1000 * CAST(_between(mark.subject, ' for ', 's') AS INTEGER), NULL)) AS anr_dur_ms,
  iif(mark.subject GLOB 'Broadcast of Intent *flg=*' AND mark.subject NOT REGEXP 'flg=0x[13579bdf][0-9a-f]{7}', 60000, said.default_ms)
    AS default_anr_dur_ms
FROM _anr_marks AS mark
LEFT JOIN _anr_kinds AS said ON said.rowid = (
  SELECT min(k.rowid) FROM _anr_kinds AS k WHERE mark.subject GLOB k.pattern AND (k.kind NOT GLOB 'SYSTEM*' OR mark.process_name = 'system_server')
)
LEFT JOIN _anr_timers AS fired ON fired.id = (SELECT max(t.id) FROM _anr_timers AS t WHERE t.pid = mark.pid AND t.ts <= mark.ts)
LEFT JOIN process AS p ON p.pid = mark.pid;
