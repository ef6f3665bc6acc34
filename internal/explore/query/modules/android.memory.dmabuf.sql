-- What the graphics allocator does within a binder call, it does for the caller.
CREATE PERFETTO TABLE _buffer_changes AS
SELECT
  c.id, c.ts, CAST(c.value AS INTEGER) AS buf_size, extract_arg(c.arg_set_id, 'inode') AS inode,
  ifnull(iif(p.name REGEXP '^/vendor/bin/hw/(android\.hardware\.graphics|.*gralloc)\.allocator', (
    SELECT b.client_utid FROM android_binder_txns AS b WHERE b.server_utid = t.utid AND c.ts BETWEEN b.server_ts AND b.server_ts + b.server_dur AND b.is_sync
  ), NULL), t.utid) AS utid
FROM thread_counter_track AS t JOIN counter AS c ON c.track_id = t.id JOIN thread USING (utid) LEFT JOIN process AS p USING (upid)
WHERE t.name = 'mem.dma_heap_change';

-- A release goes to whoever last touched the buffer, so one from before the trace has no row.
CREATE PERFETTO TABLE android_dmabuf_allocs AS
SELECT change.ts, buf_size, inode, t.utid, t.tid, t.name AS thread_name, t.upid, p.pid, p.name AS process_name
FROM (SELECT *, iif(buf_size > 0, utid, lag(utid) OVER (PARTITION BY inode ORDER BY id)) AS owner FROM _buffer_changes) AS change
JOIN thread AS t ON t.utid = owner LEFT JOIN process AS p USING (upid)
ORDER BY change.id;

CREATE PERFETTO VIEW android_memory_cumulative_dmabuf AS
SELECT upid, utid, ts, sum(buf_size) OVER (PARTITION BY ifnull(upid, -utid) ORDER BY ts) AS value FROM android_dmabuf_allocs ORDER BY ts;
