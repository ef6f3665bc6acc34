CREATE PERFETTO TABLE android_frames_choreographer_do_frame AS
SELECT s.id, CAST(str_split(s.name, ' ', 1) AS INTEGER) AS frame_id, s.utid AS ui_thread_utid, s.upid, s.ts
FROM thread_slice AS s WHERE s.name GLOB 'Choreographer#doFrame [0-9]*';

CREATE PERFETTO TABLE android_frames_draw_frame AS
SELECT s.id, CAST(str_split(s.name, ' ', 1) AS INTEGER) AS frame_id, s.utid AS render_thread_utid, s.upid
FROM thread_slice AS s WHERE s.name GLOB 'DrawFrame* [0-9]*';
