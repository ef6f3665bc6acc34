-- A reading holds until the next, or until the process or the trace ends.
CREATE PERFETTO MACRO _memory_spans(counter_name Expr, column ColumnName) RETURNS TableOrSubquery AS (
  SELECT
    c.ts, ifnull(lead(c.ts) OVER (PARTITION BY c.track_id ORDER BY c.ts), ifnull(p.end_ts, trace_end()) + 1) - c.ts AS dur,
    p.upid, CAST(c.value AS INTEGER) AS $column
  FROM process_counter_track AS t, counter AS c, process AS p
  WHERE t.name = $counter_name AND c.track_id = t.id AND p.upid = t.upid
);
CREATE PERFETTO VIEW _anonymous AS SELECT * FROM _memory_spans!('mem.rss.anon', anon_rss);
CREATE PERFETTO VIEW _mapped AS SELECT * FROM _memory_spans!('mem.rss.file', file_rss);
CREATE PERFETTO VIEW _shared AS SELECT * FROM _memory_spans!('mem.rss.shmem', shmem_rss);
CREATE PERFETTO VIEW _swapped AS SELECT * FROM _memory_spans!('mem.swap', swap);
CREATE VIRTUAL TABLE _always_there USING SPAN_OUTER_JOIN(_anonymous PARTITIONED upid, _mapped PARTITIONED upid);
CREATE VIRTUAL TABLE _seldom_there USING SPAN_OUTER_JOIN(_shared PARTITIONED upid, _swapped PARTITIONED upid);
CREATE VIRTUAL TABLE _all_memory USING SPAN_OUTER_JOIN(_always_there PARTITIONED upid, _seldom_there PARTITIONED upid);

CREATE PERFETTO MACRO _memory_columns() RETURNS Expr AS
  anon_rss, file_rss, shmem_rss, anon_rss + file_rss + ifnull(shmem_rss, 0) AS rss, swap,
  anon_rss + ifnull(swap, 0) AS anon_rss_and_swap, anon_rss + file_rss + ifnull(shmem_rss, 0) + ifnull(swap, 0) AS rss_and_swap;

CREATE PERFETTO VIEW memory_rss_and_swap_per_process AS
SELECT m.ts, m.dur, p.upid, p.pid, p.name AS process_name, _memory_columns!() FROM _all_memory AS m, process AS p WHERE p.upid = m.upid;
