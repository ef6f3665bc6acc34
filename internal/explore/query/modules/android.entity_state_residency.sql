CREATE PERFETTO TABLE android_entity_state_residency AS
SELECT
  id, ts, dur, _between(name, ': ', ' is ') AS entity_name, substr(name, instr(name, ' is ') + 4) AS state_name, name AS raw_name,
  spent AS state_time_since_boot, later AS state_time_since_boot_at_end, 1.0 * (later - spent) / dur AS state_time_ratio, track_id
FROM (
  SELECT *, lead(ts) OVER onward - ts AS dur, lead(spent) OVER onward AS later
  FROM (SELECT c.*, t.name, CAST(c.value AS INTEGER) * 1000000 AS spent FROM counter_track AS t, counter AS c WHERE t.type = 'entity_state' AND c.track_id = t.id)
  WINDOW onward AS (PARTITION BY track_id ORDER BY id)
);
