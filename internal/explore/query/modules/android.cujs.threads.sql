CREATE PERFETTO FUNCTION android_jank_cuj_app_thread(thread_name STRING)
RETURNS TABLE(cuj_id LONG, upid LONG, utid LONG, name STRING, track_id LONG) AS
SELECT j.cuj_id, t.upid, t.utid, t.name, lane.id AS track_id
FROM android_jank_cuj AS j, thread AS t, thread_track AS lane WHERE t.upid = j.upid AND t.name = $thread_name AND lane.utid = t.utid;

CREATE PERFETTO TABLE android_jank_cuj_render_thread AS SELECT * FROM android_jank_cuj_app_thread('RenderThread');
