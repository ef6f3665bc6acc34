-- The doFrames that touch a journey, between its marks if it has them.
CREATE PERFETTO TABLE _journey_steps AS
SELECT j.cuj_id, j.upid, f.frame_id, f.ts, f.ts + ui.dur AS finish, lag(f.ts + ui.dur, 1, -1) OVER (PARTITION BY j.cuj_id ORDER BY f.frame_id) AS free_at
FROM (SELECT *, ifnull(ui_thread, _main_thread(upid)) AS utid FROM android_jank_cuj) AS j
JOIN android_frames_choreographer_do_frame AS f ON f.ui_thread_utid = j.utid AND f.ts <= j.ts_end
CROSS JOIN thread_slice AS ui ON ui.id = f.id
WHERE f.ts + ui.dur >= j.ts AND f.frame_id BETWEEN max(ifnull(j.begin_vsync, 1), 1) AND ifnull(j.end_vsync, f.frame_id);

-- A step starts when it was due, or when the one before let it. A timeline that misses its doFrame by over 1 ms is not believed.
CREATE PERFETTO TABLE _journey_extents AS
SELECT
  cuj_id, min(frame_id) AS first_vsync, max(frame_id) AS last_vsync, max(finish) AS finish,
  min(ifnull((
    SELECT max(step.free_at, min(due.ts)) FROM expected_frame_timeline_slice AS due JOIN actual_frame_timeline_slice AS was USING (upid, name)
    WHERE due.upid = step.upid AND due.name = CAST(step.frame_id AS TEXT) AND due.dur > 0
    HAVING step.ts BETWEEN min(was.ts) - 1000000 AND max(was.ts + was.dur)
  ), step.ts)) AS start
FROM _journey_steps AS step GROUP BY cuj_id;

-- Without a layer's name, every process's frames of those vsyncs count, as in trace_processor.
CREATE PERFETTO TABLE _journey_counts AS
WITH shown AS MATERIALIZED (SELECT CAST(name AS INTEGER) AS vsync, layer_name, jank_type FROM actual_frame_timeline_slice WHERE dur > 0)
SELECT
  cuj_id, count(DISTINCT vsync) AS total_frames,
  count(DISTINCT iif(android_is_app_jank_type(jank_type), vsync, NULL)) AS missed_app_frames,
  count(DISTINCT iif(android_is_sf_jank_type(jank_type), vsync, NULL)) AS missed_sf_frames
FROM android_jank_cuj LEFT JOIN _journey_extents USING (cuj_id) LEFT JOIN android_jank_cuj_layer_name AS own USING (cuj_id)
JOIN shown ON vsync BETWEEN ifnull(begin_vsync, first_vsync) AND ifnull(end_vsync, last_vsync)
WHERE shown.layer_name = own.layer_name OR own.layer_name ISNULL AND first_vsync NOTNULL
GROUP BY cuj_id;

CREATE PERFETTO VIEW android_jank_cuj_slice_summary AS
SELECT
  cuj_id, cuj_slice_name AS name, process_name, state, total_frames, missed_app_frames, missed_sf_frames, layer_name,
  ifnull(start, ts) AS ts, ifnull(finish - start, dur) AS dur, (SELECT s.track_id FROM process_slice AS s WHERE s.id = j.slice_id) AS track_id, slice_id
FROM _jank_journeys AS j
LEFT JOIN _journey_counts USING (cuj_id) LEFT JOIN _journey_extents USING (cuj_id) LEFT JOIN android_jank_cuj_layer_name USING (cuj_id);
