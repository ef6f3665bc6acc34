CREATE PERFETTO FUNCTION android_is_kernel_task(upid LONG) RETURNS BOOL AS
SELECT count() > 0 FROM process AS task LEFT JOIN process AS parent ON parent.upid = task.parent_upid
WHERE task.upid = $upid AND (0 IN (task.pid, parent.pid) OR parent.name = 'kthreadd');

-- A sandbox's uid is that of its app, plus 10,000 or 20,000. An isolated process is known only by its name.
CREATE PERFETTO VIEW android_process_metadata AS
WITH owned AS (
  SELECT *, iif(android_appid BETWEEN 20000 AND 39999, 10000 + android_appid % 10000, android_appid) AS app FROM process
), counted AS (
  SELECT *, (SELECT count() FROM package_list AS l WHERE l.uid = app) AS sharers FROM owned
)
SELECT
  p.upid, p.pid,
  iif(length(p.name) = 15 AND (p.cmdline IN ('<pre-initialized>', 'zygote', 'zygote64') OR substr(p.cmdline, -15) = p.name), p.cmdline, p.name)
    AS process_name,
  p.android_appid AS uid, nullif(p.sharers > 1, 0) AS shared_uid, p.android_user_id AS user_id, NULL AS user_type,
  best.package_name, best.version_code, best.debuggable, android_is_kernel_task(p.upid) AS is_kernel_task
FROM counted AS p
LEFT JOIN package_list AS best ON best.id = (
  SELECT l.id FROM package_list AS l
  WHERE iif(instr(p.name, l.package_name) = 1, l.uid = p.app OR p.app / 10000 = 9, l.uid = p.app AND p.sharers = 1)
  ORDER BY length(l.package_name) DESC, l.id LIMIT 1
);
