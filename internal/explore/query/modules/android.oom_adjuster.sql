CREATE PERFETTO FUNCTION android_oom_adj_score_to_bucket_name(oom_score LONG) RETURNS STRING AS
SELECT column2
FROM (VALUES (900, 'cached'), (250, 'background'), (201, 'job'), (200, 'foreground_service'), (100, 'bfgs'), (0, 'foreground'), (-1e9, 'system'))
WHERE $oom_score >= column1 ORDER BY column1 DESC LIMIT 1;

CREATE PERFETTO FUNCTION android_oom_adj_score_to_detailed_bucket_name(value LONG, android_appid LONG) RETURNS STRING AS
SELECT ifnull(max(column3), 'unknown' || ifnull(iif($android_appid < 10000, '_native', iif($android_appid NOTNULL, '_app', NULL)), ''))
FROM (VALUES
  (-1000, 1, 'native'), (-900, 1, 'system'), (-800, 1, 'persistent_proc'), (-700, 1, 'persistent_service'), (-600, 1, 'logcat'),
  (0, 1, 'foreground_app'), (50, 1, 'perceptible_foreground_app'), (100, 100, 'visible_app'), (200, 25, 'perceptible_app'),
  (225, 25, 'perceptible_medium_app'), (250, 50, 'perceptible_low_app'), (300, 100, 'backup'), (400, 100, 'heavy_weight_app'),
  (500, 100, 'service'), (600, 100, 'home_app'), (700, 100, 'previous_app'), (800, 100, 'service_b'), (900, 50, 'cached_app'),
  (950, 1e9, 'cached_app_lmk_first'))
WHERE $value >= column1 AND $value < column1 + column2;

CREATE PERFETTO VIEW _score_readings AS
SELECT * FROM counter WHERE track_id IN (SELECT id FROM process_counter_track WHERE name = 'oom_score_adj');
CREATE PERFETTO TABLE _score_updates AS
SELECT * FROM thread_slice WHERE name GLOB 'updateOomAdj_*' AND process_name = 'system_server';

-- A score is put down to the last update that began before it.
CREATE PERFETTO TABLE android_oom_adj_intervals AS
SELECT
  step.ts, step.dur, CAST(step.value AS INTEGER) AS score, android_oom_adj_score_to_bucket_name(step.value) AS bucket,
  p.upid, p.name AS process_name, cause.id AS oom_adj_id, cause.ts AS oom_adj_ts, cause.dur AS oom_adj_dur,
  cause.track_id AS oom_adj_track_id, cause.thread_name AS oom_adj_thread_name, str_split(cause.name, '_', 1) AS oom_adj_reason,
  (SELECT outer_slice.name FROM slice AS outer_slice WHERE outer_slice.id = cause.parent_id AND outer_slice.dur >= 0) AS oom_adj_trigger
FROM counter_leading_intervals!(_score_readings) AS step
JOIN process_counter_track AS t ON t.id = step.track_id
JOIN process AS p ON p.upid = t.upid
LEFT JOIN _score_updates AS cause ON cause.id = (SELECT max(u.id) FROM _score_updates AS u WHERE u.ts <= step.ts);
