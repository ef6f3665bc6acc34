-- lmkd has marked its kills in three ways. Only the newest that the trace has counts.
CREATE PERFETTO TABLE _kill_marks AS
SELECT
  2 + (s.dur = 0) AS age, s.ts, CAST(str_split(s.name, ',', 1) AS INTEGER) AS pid,
  CAST(str_split(s.name, ',', 2) AS INTEGER) AS code, CAST(str_split(s.name, ',', 3) AS INTEGER) AS score
FROM slice AS s
WHERE s.name GLOB 'lmk,*' AND (s.dur > 0 OR s.dur = 0 AND s.track_id IN (SELECT id FROM process_track WHERE name = 'lowmemorykiller'))
UNION ALL
SELECT 1, c.ts, CAST(c.value AS INTEGER), NULL, (
  SELECT o.score FROM android_oom_adj_intervals AS o JOIN process AS p USING (upid) WHERE p.pid = c.value AND c.ts >= o.ts AND c.ts < o.ts + o.dur
)
FROM counter AS c WHERE c.value > 0 AND c.track_id IN (SELECT id FROM counter_track WHERE name = 'kill_one_process');

CREATE PERFETTO VIEW android_lmk_events AS
SELECT
  mark.ts, victim.upid, victim.pid, victim.name AS process_name, mark.score AS oom_score_adj,
  coalesce(
    str_split('PRESSURE_AFTER_KILL NOT_RESPONDING LOW_SWAP_AND_THRASHING LOW_MEM_AND_SWAP LOW_MEM_AND_THRASHING DIRECT_RECL_AND_THRASHING '
      || 'LOW_MEM_AND_SWAP_UTIL LOW_FILECACHE_AFTER_THRASHING LOW_MEM DIRECT_RECL_STUCK', ' ', ifnull(mark.code, -1)),
    iif(mark.code / 1000 = 1, 'VENDOR_REASON', 'UNKNOWN')
  ) AS kill_reason,
  mark.code AS kill_reason_raw
FROM _kill_marks AS mark
LEFT JOIN process AS victim ON victim.pid = mark.pid AND mark.ts BETWEEN ifnull(victim.start_ts, mark.ts) AND ifnull(victim.end_ts, mark.ts)
WHERE mark.age = (SELECT max(age) FROM _kill_marks);
