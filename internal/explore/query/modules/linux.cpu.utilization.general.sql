CREATE PERFETTO VIEW _runs AS SELECT ts, dur, cpu, utid FROM sched WHERE utid > 0 AND dur >= 0;
CREATE PERFETTO VIEW _clocks AS SELECT ts, dur, cpu, freq FROM cpu_frequency_counters;

-- Each run, cut wherever its CPU's clock changes. freq is NULL before the first reading.
CREATE VIRTUAL TABLE _clocked_runs USING SPAN_LEFT_JOIN(_runs PARTITIONED cpu, _clocks PARTITIONED cpu);

CREATE PERFETTO MACRO _clipped(source TableOrSubquery, start Expr, length Expr) RETURNS TableOrSubquery AS (
  SELECT max(ts, $start) AS from_ts, min(ts + dur, $start + $length) - max(ts, $start) AS part, *
  FROM $source WHERE ts < $start + $length AND ts + dur > $start
);

-- A kilohertz for a nanosecond is a thousandth of a millicycle.
CREATE PERFETTO MACRO _cycle_columns(time Expr) RETURNS Expr AS
  sum($time * freq / 1000) AS millicycles, sum($time * freq / 1000) / 1000000000 AS megacycles, sum($time) AS runtime,
  min(freq) AS min_freq, max(freq) AS max_freq, sum($time * freq / 1000) / sum($time / 1000) AS avg_freq;

-- A run counts only in the period in which it starts.
CREATE PERFETTO MACRO _utilization(period Expr, runs TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT start AS ts, busy / (SELECT max(cpu) + 1 FROM sched) AS utilization, busy AS unnormalized_utilization
  FROM (SELECT ts - ts % $period AS start, total(min(dur, $period - ts % $period)) / $period AS busy FROM $runs GROUP BY 1)
);
