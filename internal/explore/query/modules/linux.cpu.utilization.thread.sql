CREATE PERFETTO VIEW cpu_cycles_per_thread AS
SELECT utid, _cycle_columns!(dur) FROM _clocked_runs GROUP BY utid;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(utid LONG, millicycles LONG, megacycles LONG, runtime LONG, min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT utid, _cycle_columns!(part) FROM _clipped!(_clocked_runs, $ts, $dur) GROUP BY utid;

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(interval LONG, utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _utilization!($interval, (SELECT * FROM _runs WHERE utid = $utid));

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM cpu_thread_utilization_per_period(1000000000, $utid);
