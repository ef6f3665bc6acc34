-- Each reading lasts until the next. Of a run of equal readings, only the first two and the last are kept.
CREATE PERFETTO MACRO counter_leading_intervals(counter_table TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT
    id, ts, lead(ts, 1, trace_end()) OVER in_turn - ts AS dur, track_id, value,
    lead(value) OVER in_turn AS next_value, value - lag(value) OVER in_turn AS delta_value
  FROM (
    SELECT
      id, ts, track_id, value * 1.0 AS value,
      (value, value, value) IS NOT (lag(value, 2) OVER in_turn, lag(value) OVER in_turn, lead(value) OVER in_turn) AS is_edge
    FROM $counter_table
    WINDOW in_turn AS (PARTITION BY track_id ORDER BY ts, id)
  )
  WHERE is_edge
  WINDOW in_turn AS (PARTITION BY track_id ORDER BY ts, id)
);

CREATE PERFETTO MACRO _steps_of(tracks TableOrSubquery, counter_name Expr) RETURNS TableOrSubquery AS
counter_leading_intervals!((SELECT * FROM counter WHERE track_id IN (SELECT id FROM $tracks WHERE name = $counter_name)));
