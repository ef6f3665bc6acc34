-- A column's value at a dump, or else at most half a second after it.
CREATE PERFETTO MACRO _near_dump(spans TableOrSubquery, column ColumnName) RETURNS Expr AS (
  SELECT near.$column FROM $spans AS near
  WHERE near.upid = d.upid AND near.ts + near.dur >= d.graph_sample_ts AND near.ts <= d.graph_sample_ts + 500000000
  ORDER BY near.ts LIMIT 1
);

CREATE PERFETTO VIEW android_heap_graph_stats AS
SELECT
  d.upid, d.graph_sample_ts, d.graph_sample_ts - (SELECT p.start_ts FROM process AS p WHERE p.upid = d.upid) AS process_uptime,
  sum(size_bytes) AS total_heap_size, sum(native_size_bytes) AS total_native_alloc_registry_size, sum(obj_count) AS total_obj_count,
  sum(reachable_size_bytes) AS reachable_heap_size, sum(reachable_native_size_bytes) AS reachable_native_alloc_registry_size,
  sum(reachable_obj_count) AS reachable_obj_count, _near_dump!(android_oom_adj_intervals, score) AS oom_score_adj,
  _near_dump!(memory_rss_and_swap_per_process, anon_rss_and_swap) AS anon_rss_and_swap_size
FROM _class_sizes AS d GROUP BY d.upid, d.graph_sample_ts;
