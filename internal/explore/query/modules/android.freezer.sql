-- system_server marks "Freeze NAME:PID" and "Unfreeze NAME:PID REASON". A name may have colons of its own.
CREATE PERFETTO VIEW _freezer_marks AS
SELECT
  mark.*,
  (SELECT max(p.upid) FROM process AS p WHERE p.pid = mark.pid AND (p.start_ts > mark.ts OR p.end_ts < mark.ts) IS NOT TRUE) AS upid
FROM (
  SELECT
    s.ts, s.name GLOB 'F*' AS freezes, CAST(regexp_extract(s.name, '^\S+ \S*:(\d+)') AS INTEGER) AS pid,
    iif(s.name GLOB 'U*', CAST(str_split(s.name, ' ', 2) AS INTEGER), NULL) AS reason
  FROM slice AS s WHERE s.name GLOB 'Freeze *:*' OR s.name GLOB 'Unfreeze *:*'
) AS mark;

CREATE PERFETTO TABLE android_freezer_events AS
SELECT
  upid, pid, ts, thaw - ts AS dur, why AS unfreeze_reason_int,
  iif(why >= 0, nullif(str_split(
    'none activity finish_receiver start_receiver bind_service unbind_service start_service get_provider remove_provider ui_visibility ' ||
    'allowlist process_begin process_end trim_memory - ping file_locks file_lock_check_failure binder_txns feature_flags ' ||
    'short_fgs_timeout system_init backup shell remove_task uid_idle stop_service executing_service restriction_change ' ||
    'component_disabled',
    ' ', max(ifnull(why, 0), 0)), '-'), NULL) AS unfreeze_reason_str
FROM (
  SELECT *, lead(ts, 1, trace_end()) OVER in_turn AS thaw, lead(reason) OVER in_turn AS why
  FROM _freezer_marks WHERE upid NOTNULL WINDOW in_turn AS (PARTITION BY upid ORDER BY ts)
)
WHERE freezes;
