CREATE PERFETTO VIEW android_startup_threads AS
SELECT l.startup_id, l.ts, l.dur, p.upid, p.pid, t.utid, t.tid, t.name AS thread_name, t.is_main_thread
FROM android_startups AS l, android_startup_processes AS p, thread AS t
WHERE p.startup_id = l.startup_id AND t.upid = p.upid;

CREATE PERFETTO VIEW android_thread_slices_for_all_startups AS
SELECT
  t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, t.startup_id, t.utid, t.tid, t.thread_name, t.is_main_thread,
  s.arg_set_id, s.id AS slice_id, s.name AS slice_name, s.ts AS slice_ts, s.dur AS slice_dur
FROM android_startup_threads AS t, thread_slice AS s
WHERE s.utid = t.utid AND s.ts >= t.ts AND s.ts <= t.ts + t.dur;

CREATE PERFETTO MACRO _startup_slices(launch Expr, pattern Expr) RETURNS TableOrSubquery AS
(SELECT * FROM android_thread_slices_for_all_startups AS s WHERE s.startup_id = $launch AND s.slice_name GLOB $pattern);

CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(startup_id LONG, slice_name STRING)
RETURNS TABLE(slice_id LONG, slice_name STRING, slice_ts TIMESTAMP, slice_dur DURATION, thread_name STRING, tid LONG, arg_set_id LONG) AS
SELECT * FROM _startup_slices!($startup_id, $slice_name);

CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(startup_id LONG, threshold DOUBLE)
RETURNS TABLE(id LONG, slice_dur DURATION, thread_name STRING, process STRING, arg_set_id LONG, is_main_thread BOOL) AS
SELECT call.*, call.slice_id AS id, server.name AS process
FROM _startup_slices!($startup_id, 'binder transaction') AS call, process AS server
WHERE call.slice_dur > $threshold AND server.pid = extract_arg(call.arg_set_id, 'destination process');

CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(startup_id LONG, slice_name STRING) RETURNS LONG AS
SELECT sum(slice_dur) FROM _startup_slices!($startup_id, $slice_name);

CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(startup_id LONG, slice_name STRING) RETURNS LONG AS
SELECT sum(slice_dur) FILTER (WHERE is_main_thread) FROM _startup_slices!($startup_id, $slice_name);
