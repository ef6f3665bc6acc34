-- The monotonic clock stands still while the device is suspended. A trace without it is taken to be awake throughout.
CREATE PERFETTO MACRO _awake(at Expr) RETURNS Expr AS ifnull(to_monotonic($at), $at);

CREATE PERFETTO FUNCTION android_cpu_cluster_utilization_in_interval(ts LONG, dur LONG)
RETURNS TABLE(cluster_type STRING, core_count LONG, active_dur LONG, utilization DOUBLE) AS
SELECT
  ifnull(cluster_type, 'unknown') AS cluster_type, count() AS core_count, ifnull(sum(busy), 0) AS active_dur,
  ifnull(total(busy) / count() / (_awake!($ts + $dur) - _awake!($ts)), 0.0) AS utilization
FROM android_cpu_cluster_mapping LEFT JOIN (
  SELECT s.ucpu, sum(_awake!(min(s.ts + s.dur, $ts + $dur)) - _awake!(max(s.ts, $ts))) AS busy
  FROM sched AS s WHERE s.utid > 0 AND s.dur > 0 AND s.ts < $ts + $dur AND s.ts + s.dur > $ts GROUP BY 1
) USING (ucpu)
GROUP BY 1;
