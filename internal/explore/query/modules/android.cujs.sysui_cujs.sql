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

CREATE PERFETTO VIEW android_jank_latency_cujs AS
SELECT cuj_id, cuj_id AS id, upid, process_name, cuj_slice_name, cuj_name, slice_id, ts, ts_end, dur, state, ui_thread, layer_id, begin_vsync, end_vsync, cuj_type
FROM (
  SELECT *, 'jank' AS cuj_type FROM android_sysui_jank_cujs
  UNION ALL
  SELECT *, _main_thread(upid), NULL, NULL, NULL, 'latency' FROM android_sysui_latency_cujs
)
ORDER BY cuj_id, cuj_type;

-- The name under which a slice counts as a blocking call, without what varies from call to call. NULL if it is none.
CREATE PERFETTO FUNCTION _blocking_call(name STRING) RETURNS STRING AS
SELECT CASE
  WHEN $name REGEXP '^(monitor contention with|SuspendThreadByThreadId|LoadApkAssetsFd|relayoutWindow)'
    THEN regexp_extract($name, '^(monitor contention with|SuspendThreadByThreadId|LoadApkAssetsFd|relayoutWindow)') || ' <...>'
  WHEN $name REGEXP '^(DrawFrames|Texture upload|drawLayer \[.*])' THEN regexp_extract($name, '^(DrawFrames|Texture upload|.*?])')
  WHEN $name GLOB 'android.os.Handler: kotlinx.coroutines*' THEN 'CoroutineContinuation'
  WHEN $name GLOB 'GC: Wait For*' THEN 'Garbage Collector'
  WHEN $name GLOB 'Lock contention on* (*' THEN str_split($name, '(', 0) || '<...>'
  WHEN $name REGEXP ('binder transaction|^(inflate|Lock contention on|ImageDecoder#decode|ExpNotRow#|Recomposer:|Compose:|draw-VRI|drawLayer)|'
    || '^(measure|layout|configChanged|animation|input|traversal|postAndWait|Contending for pthread mutex|'
    || 'NotificationStackScrollLayout#onMeasure|CreateGraphicsPipeline|flush (layers|commands)|queueBuffer)$') THEN _without_numbers($name)
  WHEN $name REGEXP 'Choreographer|[Ii]nput|^android\.os\.Handler: #' THEN NULL
  WHEN $name REGEXP 'Handler: .*\$' THEN _without_numbers(regexp_extract($name, 'Handler:[^$]*'))
  WHEN $name REGEXP '\..*(\..*: .*\$|\$.*: #)' THEN 'Handler: ' || _without_numbers(str_split($name, '$', 0))
END;

CREATE PERFETTO FUNCTION _without_numbers(name STRING) RETURNS STRING AS
SELECT regexp_replace($name, '(0[xX])[[:xdigit:]]{2,}|(^|[^[:alnum:]])(?:\d[[:xdigit:]]+|[a-fA-F]+\d[[:xdigit:]]*)', '$1$2<num>');

-- Calls are cut to their journey. A binder call has a second row under its AIDL name.
CREATE PERFETTO TABLE android_cuj_blocking_calls AS
WITH during AS MATERIALIZED (
  SELECT
    s.id AS slice_id, s.name, max(s.ts, j.ts) AS ts, min(s.ts + s.dur, j.ts_end) AS ts_end, j.cuj_id, j.cuj_name, j.process_name, j.upid, s.utid, j.cuj_type
  FROM android_jank_latency_cujs AS j CROSS JOIN thread AS t CROSS JOIN thread_slice AS s
  WHERE t.upid = j.upid AND (t.utid = j.ui_thread OR t.name = 'RenderThread') AND s.utid = t.utid AND s.ts < j.ts_end AND s.ts + s.dur > j.ts
)
SELECT slice_id, called AS name, ts, ts_end - ts AS dur, ts_end, cuj_id, cuj_name, process_name, upid, utid, cuj_type
FROM (
  SELECT *, _blocking_call(name) AS called FROM during
  UNION ALL
  SELECT during.*, aidl_name FROM during JOIN android_binder_txns ON binder_txn_id = slice_id AND is_sync
)
WHERE called NOTNULL;
