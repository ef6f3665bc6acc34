CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INTEGER);
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);

-- Older names, which tutorials still use.
CREATE PERFETTO VIEW slices AS SELECT s.*, s.cat, s.slice_id FROM slice AS s;
CREATE PERFETTO VIEW instant AS SELECT s.ts, s.track_id, s.name, s.arg_set_id FROM slice AS s WHERE s.dur = 0;
CREATE PERFETTO VIEW counters AS
SELECT reading.*, t.name, t.unit FROM counter AS reading, counter_track AS t WHERE t.id = reading.track_id ORDER BY reading.ts;

-- The text between the first opener and the next closer, or the end.
CREATE PERFETTO FUNCTION _between(whole STRING, opener STRING, closer STRING) RETURNS STRING AS
SELECT str_split(substr($whole, nullif(instr($whole, $opener), 0) + length($opener)), $closer, 0);

-- Only the event that triggers the samples is read, and all sessions count as one.
CREATE PERFETTO VIEW perf_counter_track AS SELECT *, 0 AS perf_session_id, 1 AS is_timebase FROM cpu_counter_track WHERE type = 'perf_cpu_counter';
CREATE PERFETTO VIEW cpu_available_frequencies AS SELECT * FROM cpu_freq;
