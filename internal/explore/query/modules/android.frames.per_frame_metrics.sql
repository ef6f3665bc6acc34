-- These go by the vsync id alone, so the frames of two apps at one vsync are mixed, as in trace_processor.
CREATE PERFETTO MACRO _first_of_each_vsync(timeline TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT CAST(name AS INTEGER) AS frame_id, min(id), ts + dur AS finish FROM $timeline GROUP BY 1
);

CREATE PERFETTO TABLE android_frames_overrun AS
SELECT frame_id, was.finish - due.finish AS overrun
FROM _first_of_each_vsync!(actual_frame_timeline_slice) AS was JOIN _first_of_each_vsync!(expected_frame_timeline_slice) AS due USING (frame_id);

CREATE PERFETTO TABLE android_frames_ui_time AS
SELECT f.frame_id, (SELECT s.dur FROM slice AS s WHERE s.id = f.id) AS ui_time FROM android_frames_choreographer_do_frame AS f;

CREATE PERFETTO TABLE android_cpu_time_per_frame AS
SELECT *, app_vsync_delay + do_frame_dur + draw_frame_dur AS cpu_time
FROM (
  SELECT f.frame_id, was.ts - due.ts AS app_vsync_delay, ui.dur AS do_frame_dur, drawn.dur AS draw_frame_dur
  FROM (SELECT * FROM android_frames GROUP BY frame_id) AS f, slice AS was, slice AS due, slice AS ui,
    (SELECT d.frame_id, sum(s.dur) AS dur FROM android_frames_draw_frame AS d, slice AS s WHERE s.id = d.id GROUP BY 1) AS drawn
  WHERE was.id = f.actual_frame_timeline_id AND due.id = f.expected_frame_timeline_id AND ui.id = f.do_frame_id AND drawn.frame_id = f.frame_id
);

CREATE PERFETTO VIEW android_app_vsync_delay_per_frame AS SELECT frame_id, app_vsync_delay FROM android_cpu_time_per_frame;

-- A frame without a draw is taken to cost 5 ms more than its UI thread's part.
CREATE PERFETTO VIEW android_frame_stats AS
SELECT
  frame_id, overrun, cost AS cpu_time, ui_time, nullif(overrun > 0, 0) AS was_jank,
  nullif(cost > 20e6, 0) AS was_slow_frame, nullif(cost > 50e6, 0) AS was_big_jank, nullif(cost > 200e6, 0) AS was_huge_jank
FROM android_frames_ui_time
CROSS JOIN android_frames_overrun USING (frame_id)
CROSS JOIN (
  SELECT frame_id, ifnull(cpu_time, ui_time + 5000000) AS cost FROM android_frames_ui_time LEFT JOIN android_cpu_time_per_frame USING (frame_id)
) USING (frame_id);
