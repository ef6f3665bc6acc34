CREATE PERFETTO FUNCTION android_battery_stats_counter_to_string(track STRING, value DOUBLE) RETURNS STRING AS
SELECT iif(count(), ifnull(str_split(column2, ',', $value), 'unknown'), CAST($value AS TEXT))
FROM (VALUES
  (' audio camera mobile_radio phone_in_call power_save video wifi_radio wifi_scan ', 'inactive,active'),
  (' wifi ', 'off,on'),
  (' phone_state ', 'in,out,emergency,off'),
  (' phone_signal_strength wifi_signal_strength ', '0/4,1/4,2/4,3/4,4/4'),
  (' wifi_suppl ', 'invalid,disconnected,disabled,inactive,scanning,authenticating,associating,associated,4-way-handshake,'
    || 'group-handshake,completed,dormant,uninitialized'),
  (' data_conn ', 'Out of service,2.5G (GPRS),2.7G (EDGE),3G (UMTS),3G (CDMA),3G (EVDO Rel 0),3G (EVDO Rev A),3G (LXRTT),3.5G (HSDPA),'
    || '3.5G (HSUPA),3.5G (HSPA),2G (IDEN),3G (EVDO Rev B),4G (LTE),3.5G (eHRPD),3.7G (HSPA+),2G (GSM),3G (TD SCDMA),'
    || 'Wifi calling (IWLAN),4.5G (LTE CA),5G (NR),Emergency calls only,Other'))
WHERE instr(column1, ' ' || str_split($track, 'battery_stats.', 1) || ' ');

CREATE PERFETTO MACRO _both_durations(start Expr, finish Expr) RETURNS Expr AS
  $start AS ts, ifnull($finish - $start, -1) AS dur, ifnull($finish, trace_end()) - $start AS safe_dur;

CREATE PERFETTO VIEW android_battery_stats_state AS
SELECT
  _both_durations!(c.ts, lead(c.ts) OVER (PARTITION BY t.name ORDER BY c.ts)), t.name AS track_name,
  CAST(c.value AS INTEGER) AS value, android_battery_stats_counter_to_string(t.name, c.value) AS value_name
FROM counter_track AS t, counter AS c
WHERE t.name GLOB 'battery_stats.*' AND c.track_id = t.id;

-- Marks read +job=UID:"NAME" and -job=UID:"NAME". What only ends has been on since the trace began.
CREATE PERFETTO VIEW android_battery_stats_event_slices AS
SELECT
  _both_durations!(iif(begins, at, trace_start()), iif(begins, next_at, at)), track_name,
  _between(subject, '"', '"') AS str_value, CAST(subject AS INTEGER) AS int_value
FROM (
  SELECT
    s.ts AS at, s.name GLOB '+*' AS begins, t.name AS track_name, str_split(s.name, '=', 1) AS subject,
    lead(s.ts) OVER same_subject AS next_at, row_number() OVER same_subject AS turn
  FROM track AS t, slice AS s
  WHERE t.name GLOB 'battery_stats.*' AND s.track_id = t.id AND s.name GLOB '[-+]*'
  WINDOW same_subject AS (PARTITION BY t.name, str_split(s.name, '=', 1) ORDER BY s.ts)
)
WHERE begins OR turn = 1;
