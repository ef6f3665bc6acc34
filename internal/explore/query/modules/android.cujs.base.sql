-- A journey's slice is J<NAME> if it is judged by its frames, and L<NAME> if by its length. Each kind is numbered apart.
CREATE PERFETTO TABLE _journeys AS
SELECT
  row_number() OVER (PARTITION BY substr(s.name, 1, 1) ORDER BY s.ts, s.id) AS cuj_id, s.upid, s.process_name, s.name AS cuj_slice_name,
  substr(s.name, 3, length(s.name) - 3) AS cuj_name, s.id AS slice_id, s.ts, s.ts + s.dur AS ts_end, s.dur
FROM process_slice AS s WHERE s.name GLOB '[JL]<*>' AND s.dur > 0;

-- A mark is on a track named as its journey or, in older releases, has that name in front.
CREATE PERFETTO TABLE _journey_marks AS
SELECT ts, dur, journey, iif(name GLOB '[JL]<*>#*', substr(name, length(journey) + 2), name) AS mark, utid
FROM (
  SELECT ts, dur, name, utid, iif(name GLOB '[JL]<*>#*', substr(name, 1, instr(name, '>#')), track_name) AS journey
  FROM (SELECT ts, dur, name, track_name, utid FROM thread_slice UNION ALL SELECT ts, dur, name, track_name, NULL FROM process_slice)
  WHERE name GLOB 'J<*>#*' OR track_name GLOB '[JL]<*>'
);

CREATE PERFETTO MACRO _marked_number(label Expr) RETURNS Expr AS max(iif(m.mark GLOB 'FT#*', CAST(str_split(m.mark, $label, 1) AS INTEGER), NULL));

CREATE PERFETTO TABLE _jank_journeys AS
SELECT
  j.*, CASE WHEN max(m.mark GLOB 'FT#cancel*') THEN 'canceled' WHEN max(m.mark GLOB 'FT#end*') THEN 'completed' END AS state,
  max(iif(m.mark = 'UIThread', m.utid, NULL)) AS ui_thread, _marked_number!('layerId#') AS layer_id,
  _marked_number!('beginVsync#') AS begin_vsync, _marked_number!('endVsync#') AS end_vsync
FROM _journeys AS j LEFT JOIN _journey_marks AS m ON m.journey = j.cuj_slice_name AND m.ts BETWEEN j.ts AND j.ts_end - 1
WHERE j.cuj_slice_name GLOB 'J*' GROUP BY j.cuj_id;

-- Releases without marks end a cancelled journey within 4 ms.
CREATE PERFETTO VIEW android_jank_cuj AS SELECT * FROM _jank_journeys WHERE ifnull(state = 'completed', dur > 4000000) ORDER BY cuj_id;

-- The frames between a journey's first and last vsync that start or end within it.
CREATE PERFETTO TABLE _journey_frames AS
SELECT j.cuj_id, j.layer_id AS marked_layer, f.*
FROM _jank_journeys AS j, android_frames_layers AS f
WHERE f.ui_thread_utid = j.ui_thread AND f.frame_id BETWEEN j.begin_vsync AND j.end_vsync AND f.layer_id NOTNULL
  AND (f.ts BETWEEN j.ts AND j.ts_end OR f.ts_end BETWEEN j.ts AND j.ts_end);

-- Without a mark, the layer is known only if no frame drew two.
CREATE PERFETTO VIEW android_jank_cuj_layer_name AS
SELECT cuj_id, max(layer_name) AS layer_name FROM _journey_frames
WHERE ifnull(layer_id = marked_layer, TRUE) GROUP BY cuj_id
HAVING marked_layer NOTNULL OR count(DISTINCT frame_id) = count(DISTINCT frame_id || ' ' || layer_name);

CREATE PERFETTO FUNCTION _main_thread(upid LONG) RETURNS LONG AS SELECT min(t.utid) FROM thread AS t WHERE t.upid = $upid AND t.is_main_thread;
