CREATE PERFETTO TABLE android_frames_choreographer_do_frame AS
SELECT s.id, CAST(str_split(s.name, ' ', 1) AS INTEGER) AS frame_id, s.utid AS ui_thread_utid, s.upid, s.ts
FROM thread_slice AS s WHERE s.name GLOB 'Choreographer#doFrame [0-9]*';

CREATE PERFETTO TABLE android_frames_draw_frame AS
SELECT s.id, CAST(str_split(s.name, ' ', 1) AS INTEGER) AS frame_id, s.utid AS render_thread_utid, s.upid
FROM thread_slice AS s WHERE s.name GLOB 'DrawFrame* [0-9]*';

-- A frame has a row for each of its draws and each of its layers. Without a layer it lasts from its doFrame to that draw's end.
CREATE PERFETTO TABLE android_frames_layers AS
SELECT
  frame_id, ts, dur, ts + dur AS ts_end, do_frame_id, draw_frame_id, actual_frame_timeline_id, expected_frame_timeline_id,
  render_thread_utid, ui_thread_utid, CAST(str_split(layer_name, '#', 1) AS INTEGER) AS layer_id, layer_name, upid, process_name
FROM (
  SELECT
    ui.frame_id, ifnull(layer.ts, ui.ts) AS ts, ifnull(layer.dur, work.ts + work.dur - ui.ts) AS dur, ui.id AS do_frame_id,
    work.id AS draw_frame_id, layer.id AS actual_frame_timeline_id, due.id AS expected_frame_timeline_id,
    draw.render_thread_utid, ui.ui_thread_utid, layer.layer_name, due.upid, (SELECT p.name FROM process AS p WHERE p.upid = ui.upid) AS process_name
  FROM android_frames_choreographer_do_frame AS ui
  JOIN android_frames_draw_frame AS draw ON (draw.upid, draw.frame_id) = (ui.upid, ui.frame_id)
  JOIN thread_slice AS work ON work.id = draw.id
  LEFT JOIN actual_frame_timeline_slice AS layer ON layer.upid = ui.upid AND layer.name = CAST(ui.frame_id AS TEXT)
  LEFT JOIN expected_frame_timeline_slice AS due ON due.upid = ui.upid AND due.name = CAST(ui.frame_id AS TEXT)
  WHERE EXISTS (SELECT 1 FROM actual_frame_timeline_slice)
  UNION ALL
  SELECT frame_id, ts, dur, do_frame_id, draw_frame_id, NULL, NULL, render_thread_utid, ui_thread_utid, NULL, upid, process_name
  FROM android_frames WHERE NOT EXISTS (SELECT 1 FROM actual_frame_timeline_slice)
)
ORDER BY 1, 2, 3, 5, 6;

CREATE PERFETTO FUNCTION android_first_frame_after(ts LONG) RETURNS TABLE(
  frame_id LONG, ts LONG, dur LONG, do_frame_id LONG, draw_frame_id LONG, actual_frame_timeline_id LONG, expected_frame_timeline_id LONG,
  render_thread_utid LONG, ui_thread_utid LONG
) AS SELECT * FROM android_frames AS later WHERE later.ts > $ts ORDER BY later.ts LIMIT 1;
