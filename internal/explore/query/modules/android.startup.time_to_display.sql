CREATE PERFETTO TABLE _launches AS
SELECT l.startup_id, l.ts, ifnull(
  (SELECT p.upid FROM android_startup_processes AS p WHERE p.startup_id = l.startup_id),
  (SELECT max(p.upid) FROM process AS p WHERE p.name = l.package)
) AS upid
FROM android_startups AS l;

CREATE PERFETTO TABLE _shown_frames AS
SELECT f.*, t.upid AS app, draw.ts + draw.dur AS drawn FROM android_frames AS f, slice AS draw, thread AS t
WHERE draw.id = f.draw_frame_id AND t.utid = f.ui_thread_utid ORDER BY f.ts;

-- The display is initial with the app's first frame, and full with the first that ends after reportFullyDrawn.
CREATE PERFETTO VIEW android_startup_time_to_display AS
SELECT
  l.startup_id, initial.drawn - l.ts AS time_to_initial_display, complete.drawn - l.ts AS time_to_full_display,
  initial.frame_id AS ttid_frame_id, complete.frame_id AS ttfd_frame_id, initial.app AS upid
FROM _launches AS l
LEFT JOIN slice AS report ON report.id = (
  SELECT min(s.id) FROM thread_slice AS s WHERE s.upid = l.upid AND s.is_main_thread AND s.ts >= l.ts AND s.name GLOB 'reportFullyDrawn*'
)
LEFT JOIN _shown_frames AS initial ON initial.rowid = (SELECT min(f.rowid) FROM _shown_frames AS f WHERE f.upid = l.upid AND f.ts >= l.ts)
LEFT JOIN _shown_frames AS complete ON complete.rowid = (
  SELECT min(f.rowid) FROM _shown_frames AS f, thread_track AS t
  WHERE t.id = report.track_id AND f.ui_thread_utid = t.utid AND f.ts + f.dur > report.ts
);
