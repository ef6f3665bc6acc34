-- A state's name is at its number in the list.
CREATE PERFETTO FUNCTION _named_steps(counter_name STRING, names STRING) RETURNS TABLE(id LONG, ts LONG, dur LONG, state STRING) AS
SELECT id, ts, dur, ifnull(str_split($names, ' ', value), 'unmapped') AS state
FROM counter_leading_intervals!((SELECT id, ts, 0 AS track_id, value FROM counters WHERE name = $counter_name));

CREATE PERFETTO TABLE android_light_idle_state AS
SELECT id, ts, dur, state AS light_idle_state
FROM _named_steps('DozeLightState', 'active inactive unmapped unmapped idle waiting_for_network idle_maintenance override');

CREATE PERFETTO TABLE android_deep_idle_state AS
SELECT id, ts, dur, state AS deep_idle_state
FROM _named_steps('DozeDeepState', 'active inactive idle_pending sensing locating idle idle_maintenance quick_doze_delay');
