-- A track is called after its interface and its direction.
CREATE PERFETTO VIEW android_network_packets AS
SELECT
  s.id, s.ts, s.dur, t.name AS track_name, s.name AS package_name, str_split(t.name, ' ', 0) AS iface, str_split(t.name, ' ', 1) AS direction,
  extract_arg(s.arg_set_id, 'packet_count') AS packet_count,
  extract_arg(s.arg_set_id, 'packet_length') AS packet_length,
  extract_arg(s.arg_set_id, 'packet_transport') AS packet_transport,
  extract_arg(s.arg_set_id, 'packet_tcp_flags') AS packet_tcp_flags,
  extract_arg(s.arg_set_id, 'socket_tag') AS socket_tag,
  extract_arg(s.arg_set_id, 'socket_uid') AS socket_uid,
  extract_arg(s.arg_set_id, 'local_port') AS local_port,
  extract_arg(s.arg_set_id, 'remote_port') AS remote_port,
  extract_arg(s.arg_set_id, 'packet_icmp_type') AS packet_icmp_type,
  extract_arg(s.arg_set_id, 'packet_icmp_code') AS packet_icmp_code
FROM track AS t, slice AS s
WHERE t.type = 'network_packets' AND s.track_id = t.id;

-- A radio stays up until the timeout after its last packet.
CREATE PERFETTO MACRO android_network_uptime_spans(src TableOrSubquery, partition_columns ColumnNameList, timeout Expr) RETURNS TableOrSubquery AS (
  SELECT
    _unlisted!$partition_columns, min(ts) AS ts, max(ts + dur) - min(ts) + ($timeout) AS dur,
    sum(packet_count) AS packet_count, sum(packet_length) AS packet_length
  FROM _islands!($src, $partition_columns, $timeout)
  GROUP BY _unlisted!$partition_columns, _island
);

-- A row pays for the quiet before it, up to the timeout. Rows that overlap share their time by their packets.
CREATE PERFETTO MACRO android_network_uptime_cost(src TableOrSubquery, partition_columns ColumnNameList, timeout Expr) RETURNS TableOrSubquery AS (
  SELECT
    id,
    iif(ts - _reach < ($timeout), max(ts - _reach, 0), $timeout)
      + (max(ts + dur) OVER burst - min(ts) OVER burst) * packet_count / sum(packet_count) OVER burst AS uptime_cost
  FROM _islands!($src, $partition_columns, 0)
  WINDOW burst AS (PARTITION BY _unlisted!$partition_columns, _island)
);
