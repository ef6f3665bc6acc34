CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INTEGER);
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);

-- Older names, which tutorials still use.
CREATE PERFETTO VIEW slices AS SELECT s.*, s.cat, s.slice_id FROM slice AS s;
CREATE PERFETTO VIEW instant AS SELECT s.ts, s.track_id, s.name, s.arg_set_id FROM slice AS s WHERE s.dur = 0;
CREATE PERFETTO VIEW raw AS SELECT * FROM ftrace_event;
CREATE PERFETTO VIEW counters AS
SELECT reading.*, t.name, t.unit FROM counter AS reading, counter_track AS t WHERE t.id = reading.track_id ORDER BY reading.ts;

-- The text between the first opener and the next closer, or the end.
CREATE PERFETTO FUNCTION _between(whole STRING, opener STRING, closer STRING) RETURNS STRING AS
SELECT str_split(substr($whole, nullif(instr($whole, $opener), 0) + length($opener)), $closer, 0);

CREATE PERFETTO FUNCTION to_timecode(ts LONG) RETURNS STRING AS
SELECT printf('%02d:%02d:%02d %03d %03d %03d', $ts / 3600000000000, $ts / 60000000000 % 60, $ts / 1000000000 % 60, $ts / 1000000 % 1000, $ts / 1000 % 1000, $ts % 1000)
WHERE $ts NOTNULL;

CREATE PERFETTO FUNCTION slice_is_ancestor(ancestor_id LONG, descendant_id LONG) RETURNS BOOL AS
SELECT $ancestor_id IN (SELECT id FROM ancestor_slice($descendant_id));

CREATE PERFETTO VIEW machine AS SELECT 0 AS id, 0 AS raw_id;
CREATE PERFETTO VIEW cpu_available_frequencies AS SELECT * FROM cpu_freq;

CREATE PERFETTO VIEW gpu_slice AS
SELECT
  s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id, _of_slice!('context_id') AS context_id,
  _of_slice!('render_target') AS render_target, _of_slice!('render_target_name') AS render_target_name,
  _of_slice!('render_pass') AS render_pass, _of_slice!('render_pass_name') AS render_pass_name,
  _of_slice!('command_buffer') AS command_buffer, _of_slice!('command_buffer_name') AS command_buffer_name,
  _of_slice!('frame_id') AS frame_id, _of_slice!('submission_id') AS submission_id, _of_slice!('hw_queue_id') AS hw_queue_id,
  _of_slice!('upid') AS upid, _of_slice!('render_subpasses') AS render_subpasses
FROM slice AS s WHERE s.track_id IN (SELECT id FROM gpu_track WHERE type IN ('gpu_render_stage', 'vulkan_events', 'gpu_log'));
CREATE PERFETTO MACRO _of_slice(key Expr) RETURNS Expr AS extract_arg(s.arg_set_id, $key);

CREATE PERFETTO VIEW perf_counter_track AS
SELECT
  id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'perf_session_id') AS perf_session_id, cpu, extract_arg(source_arg_set_id, 'is_timebase') AS is_timebase
FROM cpu_counter_track WHERE type = 'perf_cpu_counter';

-- These have only the samples with a call stack.
CREATE PERFETTO VIEW stack_sample AS
SELECT
  p.id, p.ts, (SELECT source FROM _sampler) AS source, p.utid, (SELECT t.upid FROM thread AS t WHERE t.utid = p.utid) AS upid,
  NULL AS async_name, NULL AS async_kind, p.cpu AS ucpu, nullif(p.cpu_mode, 'unknown') AS cpu_mode, p.callsite_id, p.perf_session_id AS session_id
FROM perf_sample AS p WHERE p.callsite_id NOTNULL;

CREATE PERFETTO VIEW stack_sample_counter_track AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, perf_session_id AS session_id, cpu, is_timebase
FROM perf_counter_track WHERE (perf_session_id, cpu) IN (SELECT session_id, ucpu FROM stack_sample);

CREATE PERFETTO VIEW stack_sample_counter AS
SELECT reading.id, p.id AS stack_sample_id, reading.track_id, reading.value
FROM stack_sample_counter_track AS t, counter AS reading, stack_sample AS p
WHERE reading.track_id = t.id AND (p.ts, p.ucpu, p.session_id) = (reading.ts, t.cpu, t.session_id);

CREATE PERFETTO VIEW stack_sample_session AS
SELECT
  id, source,
  CASE WHEN event GLOB '*-clock' THEN 'ns' WHEN event GLOB '*cycles' THEN 'cycles' WHEN event = 'instructions' THEN event WHEN event NOTNULL THEN 'count' END
    AS timebase_unit,
  NULL AS cmdline
FROM (
  SELECT
    p.session_id AS id, p.source,
    ifnull((SELECT t.name FROM perf_counter_track AS t WHERE t.perf_session_id = p.session_id AND t.is_timebase), (SELECT event FROM _sampler)) AS event
  FROM stack_sample AS p GROUP BY 1
);

-- A flow leaves a slice from any slice inside it, and arrives in it at any slice around it.
CREATE PERFETTO FUNCTION following_flow(slice_id LONG)
RETURNS TABLE(id LONG, slice_out LONG, slice_in LONG, trace_id LONG, arg_set_id LONG) AS
WITH RECURSIVE reached(id) AS (
  SELECT $slice_id
  UNION SELECT f.slice_in FROM reached, flow AS f WHERE f.slice_out = reached.id
  UNION SELECT s.id FROM reached, slice AS s WHERE s.parent_id = reached.id
)
SELECT f.* FROM reached, flow AS f WHERE f.slice_out = reached.id;

CREATE PERFETTO FUNCTION preceding_flow(slice_id LONG)
RETURNS TABLE(id LONG, slice_out LONG, slice_in LONG, trace_id LONG, arg_set_id LONG) AS
WITH RECURSIVE reached(id) AS (
  SELECT $slice_id
  UNION SELECT f.slice_out FROM reached, flow AS f WHERE f.slice_in = reached.id
  UNION SELECT s.parent_id FROM reached, slice AS s WHERE s.id = reached.id
)
SELECT f.* FROM reached, flow AS f WHERE f.slice_in = reached.id;

CREATE PERFETTO FUNCTION directly_connected_flow(slice_id LONG)
RETURNS TABLE(id LONG, slice_out LONG, slice_in LONG, trace_id LONG, arg_set_id LONG) AS
WITH RECURSIVE
  later(id) AS (SELECT $slice_id UNION SELECT f.slice_in FROM later, flow AS f WHERE f.slice_out = later.id),
  earlier(id) AS (SELECT $slice_id UNION SELECT f.slice_out FROM earlier, flow AS f WHERE f.slice_in = earlier.id)
SELECT * FROM flow WHERE slice_out IN later OR slice_in IN earlier;

-- Of packages that share a uid, Play services stands for them all, and a provider only if there is no other.
CREATE PERFETTO FUNCTION package_lookup(uid LONG) RETURNS STRING AS
SELECT coalesce(
  (
    SELECT p.package_name FROM package_list AS p WHERE p.uid = app AND app >= 10000
    ORDER BY p.package_name != 'com.google.android.gms', p.package_name GLOB 'com.android.providers.*', p.id LIMIT 1
  ),
  'AID_' || CASE app WHEN 0 THEN 'ROOT' WHEN 2000 THEN 'SHELL' WHEN 2001 THEN 'CACHE' WHEN 2002 THEN 'DIAG' WHEN 9999 THEN 'NOBODY' END,
  CASE WHEN app >= 90000 THEN 'ISOLATED_UID' WHEN app / 10000 = 5 THEN 'SHARED_GID' WHEN app >= 1000 THEN 'AID_' || str_split(
    'SYSTEM_USER RADIO BLUETOOTH GRAPHICS INPUT AUDIO CAMERA LOG COMPASS MOUNT WIFI ADB INSTALL MEDIA DHCP SDCARD_RW VPN KEYSTORE USB ' ||
    'DRM MDNSR GPS UNUSED1 MEDIA_RW MTP UNUSED2 DRMRPC NFC SDCARD_R CLAT LOOP_RADIO MEDIA_DRM PACKAGE_INFO SDCARD_PICS SDCARD_AV ' ||
    'SDCARD_ALL LOGD SHARED_RELRO DBUS TLSDATE MEDIA_EX AUDIOSERVER METRICS_COLL METRICSD WEBSERV DEBUGGERD MEDIA_CODEC CAMERASERVER ' ||
    'FIREWALL TRUNKS NVRAM DNS DNS_TETHER WEBVIEW_ZYGOTE VEHICLE_NETWORK MEDIA_AUDIO MEDIA_VIDEO MEDIA_IMAGE TOMBSTONED MEDIA_OBB ESE ' ||
    'OTA_UPDATE AUTOMOTIVE_EVS LOWPAN HSM RESERVED_DISK STATSD INCIDENTD SECURE_ELEMENT LMKD LLKD IORAPD GPU_SERVICE NETWORK_STACK GSID' ||
    ' FSVERITY_CERT CREDSTORE EXTERNAL_STORAGE EXT_DATA_RW EXT_OBB_RW CONTEXT_HUB VIRTMANAGER ARTD UWB THREAD_NETWORK DICED DMESGD ' ||
    'JC_WEAVER JC_STRONGBOX JC_IDENTITYCRED SDK_SANDBOX SECURITY_LOG_WRITER PRNG_SEEDER UPROBESTATS',
    ' ', app - 1000) END,
  'uid=' || $uid
)
FROM (SELECT $uid % 100000 AS app);
