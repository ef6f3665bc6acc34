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
