-- The spans of a counter's values. A counter that has none is 0 throughout.
CREATE PERFETTO FUNCTION _settings(counter_name STRING) RETURNS TABLE(id LONG, ts LONG, dur LONG, value LONG) AS
SELECT id, ts, dur, CAST(value AS INTEGER) AS value
FROM counter_leading_intervals!((
  SELECT id, ts, 0 AS track_id, value FROM counters WHERE name = $counter_name
  UNION ALL
  SELECT 1, trace_start(), 0, 0 WHERE $counter_name NOT IN (SELECT ifnull(name, '') FROM counter_track)
))
WHERE dur > 0;

CREATE PERFETTO TABLE android_charging_states AS
SELECT id, ts, dur, lower(replace(charging_state, ' ', '_')) AS short_charging_state, charging_state
FROM (SELECT *, ifnull(str_split('Unknown,Unknown,Charging,Discharging,Not charging,Full', ',', max(value, 0)), 'Unknown') AS charging_state FROM _settings('BatteryStatus'));

CREATE PERFETTO VIEW _charging_spans AS SELECT ts, dur, charging_state FROM android_charging_states;
