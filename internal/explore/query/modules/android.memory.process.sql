CREATE VIRTUAL TABLE _scored_memory USING SPAN_OUTER_JOIN(_all_memory PARTITIONED upid, android_oom_adj_intervals PARTITIONED upid);

CREATE PERFETTO VIEW memory_oom_score_with_rss_and_swap_per_process AS
SELECT
  m.ts, m.dur, score, bucket, p.upid, p.name AS process_name, p.pid,
  oom_adj_id, oom_adj_ts, oom_adj_dur, oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger, _memory_columns!()
FROM _scored_memory AS m, process AS p WHERE p.upid = m.upid;
