CREATE PERFETTO VIEW android_power_rails_metadata AS
SELECT
  name AS power_rail_name, _raw_name AS raw_power_rail_name, str_split(name, 'power.rails.', 1) AS friendly_name, id AS track_id,
  _subsystem_name AS subsystem_name, machine_id
FROM counter_track WHERE type = 'power_rails';

CREATE PERFETTO VIEW _rail_readings AS
SELECT * FROM counter WHERE track_id IN (SELECT track_id FROM android_power_rails_metadata);

CREATE PERFETTO VIEW android_power_rails_counters AS
SELECT
  step.id, step.ts, step.dur, rail.name AS power_rail_name, rail._raw_name AS raw_power_rail_name,
  step.value AS energy_since_boot, step.next_value AS energy_since_boot_at_end,
  (step.next_value - step.value) * 1e6 / step.dur AS average_power, step.delta_value AS energy_delta, step.track_id, step.value
FROM counter_leading_intervals!(_rail_readings) AS step, counter_track AS rail
WHERE rail.id = step.track_id;
