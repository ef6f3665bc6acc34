-- States count from 1 here.
CREATE PERFETTO VIEW cpu_idle_stats AS
SELECT cpu, idle + 1 AS state, times AS count, spent AS dur, spent / times AS avg_dur, share AS idle_percent
FROM (
  SELECT cpu, idle, count() AS times, sum(dur) AS spent, 100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY cpu) AS share
  FROM cpu_idle_counters GROUP BY cpu, idle
)
WHERE idle != -1;
