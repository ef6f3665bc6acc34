CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName, group_column ColumnName
) RETURNS TableOrSubquery AS (
  SELECT
    $ts_column + iif(_step > 0, 0, $dur_column) AS ts,
    sum(sum(_step)) OVER (PARTITION BY $group_column ORDER BY $ts_column + iif(_step > 0, 0, $dur_column)) AS value,
    $group_column AS group_name
  FROM $segments, (SELECT 1 AS _step UNION SELECT -1)
  WHERE _step > 0 OR $dur_column != -1
  GROUP BY 1, 3
  ORDER BY 1
);

CREATE PERFETTO MACRO intervals_overlap_count(segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName)
RETURNS TableOrSubquery AS (SELECT ts, value FROM intervals_overlap_count_by_group!($segments, $ts_column, $dur_column, NULL));

-- A merged interval starts at each count that follows a 0.
CREATE PERFETTO MACRO interval_merge_overlapping(intervals TableOrSubquery, epsilon Expr) RETURNS TableOrSubquery AS (
  SELECT min(ts) AS ts, max(ts) - min(ts) - ($epsilon) AS dur
  FROM (
    SELECT ts, value, total(value = 0) OVER (ORDER BY ts DESC) AS island
    FROM intervals_overlap_count!($intervals, ts, (dur + $epsilon))
  )
  GROUP BY island
  HAVING min(value) = 0 AND count() > 1
  ORDER BY 1
);

-- An interval starts an island if it begins after all before it have ended, and lingered. _reach is their last end.
CREATE PERFETTO MACRO _islands(intervals TableOrSubquery, partition_columns ColumnNameList, linger Expr) RETURNS TableOrSubquery AS (
  SELECT *, total(ts > _reach + ($linger)) OVER (PARTITION BY _unlisted!$partition_columns ORDER BY ts) AS _island
  FROM (
    SELECT *, max(ts + dur) OVER (PARTITION BY _unlisted!$partition_columns ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _reach
    FROM $intervals
  )
);

CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(intervals TableOrSubquery, partition_columns ColumnNameList) RETURNS TableOrSubquery AS (
  SELECT min(ts) AS ts, max(ts + dur) - min(ts) AS dur, _unlisted!$partition_columns
  FROM _islands!($intervals, $partition_columns, 0)
  GROUP BY _unlisted!$partition_columns, _island
);
