CREATE PERFETTO VIEW cpu_cycles_per_process AS
SELECT upid, _cycle_columns!(dur) FROM _clocked_runs JOIN thread USING (utid) WHERE upid NOTNULL GROUP BY upid;

CREATE PERFETTO FUNCTION cpu_cycles_per_process_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(upid LONG, millicycles LONG, megacycles LONG, runtime LONG, min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT upid, _cycle_columns!(part) FROM _clipped!(_clocked_runs, $ts, $dur) JOIN thread USING (utid) WHERE upid NOTNULL GROUP BY upid;

CREATE PERFETTO FUNCTION cpu_process_utilization_per_period(interval LONG, upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _utilization!($interval, (SELECT * FROM _runs WHERE utid IN (SELECT utid FROM thread WHERE upid = $upid)));

CREATE PERFETTO FUNCTION cpu_process_utilization_per_second(upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM cpu_process_utilization_per_period(1000000000, $upid);
