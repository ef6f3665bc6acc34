-- The kernel gives each state's total in microseconds. A row is for the time since the poll before.
CREATE PERFETTO TABLE _idle_steps AS
SELECT * FROM (
  SELECT
    poll.ts, substr(t.name, instr(t.name, '.') + 1) AS state, t.cpu,
    poll.value - lag(poll.value) OVER in_turn AS spent, (poll.ts - lag(poll.ts) OVER in_turn) / 1000 AS passed
  FROM cpu_counter_track AS t, counter AS poll WHERE poll.track_id = t.id AND t.type = 'cpu_idle_state'
  WINDOW in_turn AS (PARTITION BY t.id ORDER BY poll.ts)
) WHERE passed NOTNULL;

-- C0, being awake, is what the idle states leave.
CREATE PERFETTO VIEW linux_per_cpu_idle_time_in_state_counters AS
SELECT ts, 0 AS machine_id, state, cpu, min(spent / passed, 1.0) * 100 AS idle_percentage, spent AS total_residency, passed AS time_slice
FROM (SELECT * FROM _idle_steps UNION ALL SELECT ts, 'C0', cpu, max(passed - total(spent), 0.0), passed FROM _idle_steps GROUP BY ts, cpu);

CREATE PERFETTO VIEW linux_cpu_idle_time_in_state_counters AS
SELECT
  c.ts, c.machine_id, c.state, min(total(c.total_residency) / total(c.time_slice), 1.0) * 100 AS idle_percentage,
  total(c.total_residency) AS total_residency, sum(c.time_slice) AS time_slice
FROM linux_per_cpu_idle_time_in_state_counters AS c GROUP BY c.ts, c.state;
