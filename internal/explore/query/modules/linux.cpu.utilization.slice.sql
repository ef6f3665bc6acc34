CREATE PERFETTO VIEW _timed_slices AS SELECT id, ts, dur, utid FROM thread_slice WHERE dur > 0;
CREATE VIRTUAL TABLE _clocked_slices USING SPAN_JOIN(_timed_slices PARTITIONED utid, _clocked_runs PARTITIONED utid);

-- Perfetto's cookbook calls the name slice_name, although trace_processor does not.
CREATE PERFETTO VIEW cpu_cycles_per_thread_slice AS
SELECT id, name, utid, thread_name, upid, process_name, millicycles, megacycles, name AS slice_name
FROM thread_slice
LEFT JOIN (SELECT id, _cycle_columns!(dur) FROM _clocked_slices GROUP BY id) USING (id);

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(id LONG, name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING, millicycles LONG, megacycles LONG) AS
SELECT *
FROM _clipped!((SELECT * FROM thread_slice WHERE dur > 0), $ts, $dur)
LEFT JOIN (SELECT id, _cycle_columns!(part) FROM _clipped!(_clocked_slices, $ts, $dur) GROUP BY id) USING (id);
