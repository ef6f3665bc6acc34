-- Here a journey runs from when its first frame was due to start until its last frame's doFrame ends.
CREATE PERFETTO TABLE android_sysui_jank_cujs AS
SELECT
  j.cuj_id, j.upid, j.process_name, j.cuj_slice_name, j.cuj_name, j.slice_id, drawn.first AS ts, drawn.last AS ts_end, drawn.last - drawn.first AS dur,
  j.state, j.ui_thread, j.layer_id, j.begin_vsync, j.end_vsync
FROM android_jank_cuj AS j JOIN (
  SELECT f.cuj_id, min(due.ts) AS first, max(ui.ts + ui.dur) AS last
  FROM _journey_frames AS f JOIN thread_slice AS ui ON ui.id = f.do_frame_id
  LEFT JOIN expected_frame_timeline_slice AS due ON due.id = f.expected_frame_timeline_id
  GROUP BY f.cuj_id
) AS drawn USING (cuj_id)
ORDER BY drawn.first;

CREATE PERFETTO TABLE android_sysui_latency_cujs AS
SELECT j.*, CASE WHEN max(m.mark = 'cancel') THEN 'canceled' WHEN max(m.mark = 'timeout') THEN 'timeout' ELSE 'completed' END AS state
FROM _journeys AS j LEFT JOIN _journey_marks AS m ON m.journey = j.cuj_slice_name AND m.dur = 0 AND m.ts BETWEEN j.ts AND j.ts_end
WHERE j.cuj_slice_name GLOB 'L*' GROUP BY j.cuj_id;

-- trace_processor gives a latency journey its upid as its ui_thread.
CREATE PERFETTO VIEW android_jank_latency_cujs AS
SELECT cuj_id, cuj_id AS id, upid, process_name, cuj_slice_name, cuj_name, slice_id, ts, ts_end, dur, state, ui_thread, layer_id, begin_vsync, end_vsync, cuj_type
FROM (SELECT *, 'jank' AS cuj_type FROM android_sysui_jank_cujs UNION ALL SELECT *, upid, NULL, NULL, NULL, 'latency' FROM android_sysui_latency_cujs)
ORDER BY cuj_id, cuj_type;
