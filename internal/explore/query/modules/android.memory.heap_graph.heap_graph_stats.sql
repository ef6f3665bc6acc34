-- A column's value at a dump, or at most half a second after it: whichever was read nearer to it.
CREATE PERFETTO MACRO _near_dump(spans TableOrSubquery, column ColumnName) RETURNS Expr AS (
  SELECT found FROM (
    SELECT near.$column AS found, abs(near.ts - d.graph_sample_ts) AS away FROM $spans AS near
    WHERE near.upid = d.upid AND near.ts + near.dur >= d.graph_sample_ts AND near.ts <= d.graph_sample_ts + 500000000
  )
  ORDER BY away LIMIT 1
);

CREATE PERFETTO VIEW _buffer_sizes AS
SELECT t.upid, c.ts, lead(c.ts, 1, trace_end()) OVER (PARTITION BY t.id ORDER BY c.ts) - c.ts AS dur, CAST(c.value AS INTEGER) AS bytes
FROM process_counter_track AS t, counter AS c WHERE c.track_id = t.id AND t.name = 'mem.dmabuf_rss';

CREATE PERFETTO VIEW android_heap_graph_stats AS
SELECT
  d.upid, d.graph_sample_ts, d.graph_sample_ts - (SELECT p.start_ts FROM process AS p WHERE p.upid = d.upid) AS process_uptime,
  sum(size_bytes) AS total_heap_size, sum(native_size_bytes) AS total_native_alloc_registry_size, sum(obj_count) AS total_obj_count,
  sum(reachable_size_bytes) AS reachable_heap_size, sum(reachable_native_size_bytes) AS reachable_native_alloc_registry_size,
  sum(reachable_obj_count) AS reachable_obj_count, _near_dump!(android_oom_adj_intervals, score) AS oom_score_adj,
  _near_dump!(memory_rss_and_swap_per_process, anon_rss_and_swap) AS anon_rss_and_swap_size,
  _near_dump!(_buffer_sizes, bytes) AS dmabuf_rss_size
FROM _class_sizes AS d GROUP BY d.upid, d.graph_sample_ts;
